/* Calls, time and bytes by call site, call path, message size, peer and communicator. */
#ifndef INSTR_PLUGINS_MPI_STATISTICS_H
#define INSTR_PLUGINS_MPI_STATISTICS_H

#include "common/mpi_cells.h"

#include <stdbool.h>

/* The cells that records of one kind add to. What does not apply is NULL. */
struct instr_mpi_cells {
    int64_t *site, *comm; /* rows */
    int64_t *size_messages, *traffic_out, *traffic_in;
    bool is_call;
};

struct instr_mpi_amounts {
    int64_t count, time, sent, received;
    uint64_t shortest, longest;
};

enum { INSTR_MPI_RECENT_BITS = 7 };

/* The rows of a thread's latest call sites, which spares it the tables' hashing. Starts zeroed. */
struct instr_mpi_recent_rows {
    struct instr_mpi_site_rows {
        uint64_t place;
        int64_t comm_id;
        int64_t *site, *comm;
    } rows[1 << INSTR_MPI_RECENT_BITS];
};

int instr_mpi_statistics_start(const instr_host *host);

struct instr_mpi_cells instr_mpi_statistics_find(const instr_thread *thread,
                                                 struct instr_mpi_recent_rows *recent,
                                                 const instr_mpi_record *record);
void instr_mpi_statistics_add(const struct instr_mpi_cells *cells,
                              const struct instr_mpi_amounts *amounts);

/* For an INSTR_OP_PATH. */
void instr_mpi_statistics_add_path(const instr_thread *thread, const instr_mpi_record *note);

#endif
