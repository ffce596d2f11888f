/* Calls, time and bytes by call site, message size, peer and communicator. */
#ifndef INSTR_PLUGINS_MPI_STATISTICS_H
#define INSTR_PLUGINS_MPI_STATISTICS_H

#include <instr/plugin.h>

/* A thread remembers the rows that it used lately, which spares it the tables' hashing. */
struct instr_mpi_cached_row {
    uint64_t key; /* 0 if unused */
    int64_t *cells;
};

enum {
    INSTR_MPI_SITE_BITS = 9,
    INSTR_MPI_SIZE_BITS = 9,
    INSTR_MPI_PEER_BITS = 8,
    INSTR_MPI_COMM_BITS = 6,
};

struct instr_mpi_statistics {
    struct instr_mpi_cached_row sites[1 << INSTR_MPI_SITE_BITS];
    struct instr_mpi_cached_row sizes[1 << INSTR_MPI_SIZE_BITS];
    struct instr_mpi_cached_row peers[1 << INSTR_MPI_PEER_BITS];
    struct instr_mpi_cached_row comms[1 << INSTR_MPI_COMM_BITS];
};

int instr_mpi_statistics_start(const instr_host *host);

/* The mpi_call hook; `state` starts with a struct instr_mpi_statistics. */
void instr_mpi_statistics_count(const instr_thread *thread, void *state,
                                const instr_mpi_call *call);

#endif
