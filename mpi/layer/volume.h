/* The bytes of collectives, one-sided accesses and file writes: docs/reference/mpi.md has the
 * rules. */
#ifndef INSTR_MPI_VOLUME_H
#define INSTR_MPI_VOLUME_H

#include "invocation.h"

struct instr_mpi_volume {
    int64_t sent, received;
};

/* Only for a call that succeeded. Reads no argument that MPI ignores on this rank. */
struct instr_mpi_volume instr_mpi_volume_of(const invocation *call);

#endif
