/* Counts each MPI call in one cache line, which stands for all calls like it. The totals go into
 * the tables at a flush, or when the line is needed for others. */
#ifndef INSTR_PLUGINS_MPI_TALLIES_H
#define INSTR_PLUGINS_MPI_TALLIES_H

#include "statistics.h"

/* A call, some data, or a call with its one message. The part that is absent has a place of 0. */
struct instr_mpi_tally_key {
    uint64_t call_place, data_place;
    int64_t comm_id;
    uint64_t shape; /* the data's peer, direction and size bin */
};

struct instr_mpi_tally {
    struct instr_mpi_tally_key key;
    struct instr_mpi_amounts amounts;
    uint32_t shortest, span; /* durations that are no record for the call site */
};

enum { INSTR_MPI_TALLY_BITS = 9, INSTR_MPI_TALLIES = 1 << INSTR_MPI_TALLY_BITS };

/* One thread's. Starts zeroed. */
struct instr_mpi_tallies {
    struct instr_mpi_tally tallies[INSTR_MPI_TALLIES];
    struct instr_mpi_ledger {
        struct instr_mpi_cells cells;
        struct instr_mpi_amounts recorded; /* how much of the tally is in those cells */
    } ledgers[INSTR_MPI_TALLIES];
    uint8_t states[INSTR_MPI_TALLIES];
    unsigned evictions;
    struct instr_mpi_recent_rows recent;
};

/* The mpi_call hook; `state` starts with a struct instr_mpi_tallies. */
void instr_mpi_tallies_count(const instr_thread *thread, void *state, const instr_mpi_call *call);

/* Brings the tables up to date. One thread at a time, while their own may go on counting. */
void instr_mpi_tallies_record(struct instr_mpi_tallies *own);

#endif
