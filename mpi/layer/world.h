/* Whether MPI is running, through MPI_Init or through sessions, and who is in its world. */
#ifndef INSTR_MPI_WORLD_H
#define INSTR_MPI_WORLD_H

#include "abi.h"

#pragma GCC visibility push(hidden)

/* `session` is a session's C handle, or this for MPI_Init and MPI_Finalize. */
#define WORLD_MODEL ((instr_word)0)

void instr_mpi_world_join(instr_word session);

/* Returns whether that was the last thing to keep MPI running. */
bool instr_mpi_world_leave(instr_word session);

/* A new group of all the world's processes, for the caller to free. */
bool instr_mpi_world_group(MPI_Group *group);

#pragma GCC visibility pop

#endif
