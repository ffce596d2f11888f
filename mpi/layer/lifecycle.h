/* The MPI calls that start, steer and end the measurement. */
#ifndef INSTR_MPI_LIFECYCLE_H
#define INSTR_MPI_LIFECYCLE_H

#include "dispatch.h"
#include "invocation.h"

#pragma GCC visibility push(hidden)

/* While it is false, arguments may be another MPI's and must not be read. */
static inline bool instr_mpi_is_measured(void)
{
    return __atomic_load_n(&instr_mpi_phase, __ATOMIC_ACQUIRE) == PHASE_MEASURED;
}

/* Carries out a call of FAMILY_INIT or a later family. */
int instr_mpi_steer(invocation *call, void *next);

#pragma GCC visibility pop

#endif
