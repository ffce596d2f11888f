/* Counts each record in a tally that stands for all like it. The totals go into the tables at a
 * flush, or when the tally is needed for others. */
#ifndef INSTR_PLUGINS_MPI_TALLIES_H
#define INSTR_PLUGINS_MPI_TALLIES_H

#include "statistics.h"

enum { INSTR_MPI_TALLY_BITS = 9, INSTR_MPI_TALLIES = 1 << INSTR_MPI_TALLY_BITS };

struct instr_mpi_tally {
    uint64_t place;
    int64_t comm_id;
    uint64_t shape; /* the peer, operation, flags and size bins */
    struct instr_mpi_amounts amounts;
    /* Programs repeat themselves, so the tally that came next last time is tried first. */
    struct instr_mpi_tally *successor;
    int64_t latest_sent, latest_received;
};

/* One thread's. Starts zeroed. */
struct instr_mpi_tallies {
    struct instr_mpi_tally tallies[INSTR_MPI_TALLIES];
    struct instr_mpi_cells cells[INSTR_MPI_TALLIES];
    unsigned evictions;
    struct instr_mpi_recent_rows recent;
};

/* The mpi_records hook; `state` starts with a struct instr_mpi_tallies. */
void instr_mpi_tallies_count(const instr_thread *thread, void *state,
                             const instr_mpi_record *records, size_t count, int is_flush);

#endif
