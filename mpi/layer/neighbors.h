/* A communicator's neighbours in its topology. */
#ifndef INSTR_MPI_NEIGHBORS_H
#define INSTR_MPI_NEIGHBORS_H

#include "communicators.h"

/* Asks MPI the first time, and keeps them in `comm`. NULL if out of memory. */
const struct instr_mpi_neighbors *instr_mpi_neighbors_of(struct instr_communicator *comm,
                                                         MPI_Comm handle)
    __attribute__((visibility("hidden")));

#endif
