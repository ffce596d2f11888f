/* Follows communicators, windows and files from creation to release, and gives each an identity
 * that all its members agree on without talking. */
#ifndef INSTR_MPI_OBJECTS_H
#define INSTR_MPI_OBJECTS_H

#include "invocation.h"

#pragma GCC visibility push(hidden)

/* Registers MPI_COMM_WORLD, after MPI_Init. */
void instr_mpi_objects_start(void);

/* The record of the call's ROLE_OBJECT, or NULL. It asks MPI nothing, as the handle may be bad. */
struct instr_communicator *instr_mpi_object_find(const invocation *call);

/* Registers the ROLE_OBJECT of a call that succeeded, if it is a communicator whose creation no
 * wrapper saw. */
struct instr_communicator *instr_mpi_object_adopt(const invocation *call);

/* NULL if this rank got none, or it cannot be followed. */
struct instr_communicator *instr_mpi_object_made(const invocation *call);
void instr_mpi_object_renamed(const invocation *call);

/* Around a call that frees one; the first gives call->held. These need no thread. */
struct instr_mpi_slot *instr_mpi_object_before_free(const invocation *call);
void instr_mpi_object_after_free(const invocation *call, int error);

#pragma GCC visibility pop

#endif
