/* What the launcher tells each rank, so that ranks need not ask each other. */
#ifndef INSTR_MPI_LAUNCHER_H
#define INSTR_MPI_LAUNCHER_H

#include <instr/layer.h>

#define INSTR_MPI_KEY_SIZE 512

/* Given `ranks`, fills in node_rank, node_ranks and key, which points to the buffer or is NULL. */
void instr_mpi_launcher_describe(struct instr_layer_launch *launch, char key[INSTR_MPI_KEY_SIZE]);

/* Whether this is rank 0, or no launcher says otherwise. For when MPI cannot be asked. */
bool instr_mpi_launcher_says_first(void);

#endif
