/* Calls, time and bytes by call site, message size, peer and communicator. */
#ifndef INSTR_PLUGINS_MPI_STATISTICS_H
#define INSTR_PLUGINS_MPI_STATISTICS_H

#include <instr/plugin.h>

/* A thread remembers the cells that its latest calls went to, which spares it the tables' hashing.
 * `place` stands for a function and its call site, and is 0 in an unused entry. */
struct instr_mpi_call_cells {
    uint64_t place;
    int64_t comm_id;
    int64_t *site, *comm;
};

struct instr_mpi_data_cells {
    uint64_t place;
    int64_t comm_id;
    uint64_t shape; /* peer, direction and size bin */
    int64_t *site_bytes, *comm_bytes, *size_messages, *traffic;
    int64_t padding; /* to a cache line */
};

enum { INSTR_MPI_CACHE_BITS = 9 };

struct instr_mpi_statistics {
    struct instr_mpi_data_cells data[1 << INSTR_MPI_CACHE_BITS];
    struct instr_mpi_call_cells calls[1 << INSTR_MPI_CACHE_BITS];
    int64_t unwanted[8]; /* stands in for the row of a communicator or peer that a call lacks */
};

int instr_mpi_statistics_start(const instr_host *host);

/* The mpi_call hook; `state` starts with a struct instr_mpi_statistics. */
void instr_mpi_statistics_count(const instr_thread *thread, void *state,
                                const instr_mpi_call *call);

#endif
