/* Calls, time and bytes by call site, message size, peer and communicator. */
#ifndef INSTR_PLUGINS_MPI_STATISTICS_H
#define INSTR_PLUGINS_MPI_STATISTICS_H

#include <instr/plugin.h>
#include <stdbool.h>

/* The cells that calls or messages of one kind add to. What does not apply is NULL. */
struct instr_mpi_cells {
    int64_t *site, *comm; /* a call's rows */
    int64_t *site_bytes, *comm_bytes, *size_messages, *traffic;
};

struct instr_mpi_amounts {
    int64_t count, time, bytes;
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

/* Stands for a function and its call site, and is never 0. A call through a pointer may reach
 * several functions from one site. */
static inline uint64_t place_of(int function, uintptr_t site)
{
    return site ^ (uint64_t)function << 52;
}

static inline int64_t id_of(const instr_mpi_comm *comm)
{
    return comm ? comm->id : 0;
}

static inline size_t hash_to_bits(uint64_t key, int bits)
{
    return (key * 0x9e3779b97f4a7c15u) >> (64 - bits);
}

int instr_mpi_statistics_start(const instr_host *host);

/* On the thread itself. `call` or `data` may be NULL. Data counts for the call that posted it,
 * whichever call completes it, and as a message unless `only_bytes`. */
struct instr_mpi_cells instr_mpi_statistics_find(const instr_thread *thread,
                                                 struct instr_mpi_recent_rows *recent,
                                                 const instr_mpi_call *call,
                                                 const instr_mpi_message *data, bool only_bytes);

/* On any thread. */
void instr_mpi_statistics_add(const struct instr_mpi_cells *cells,
                              struct instr_mpi_amounts amounts);

/* On the thread itself: notes a call's duration, and gives the shortest and longest so far. */
void instr_mpi_statistics_widen(const struct instr_mpi_cells *cells, int64_t time,
                                int64_t *shortest, int64_t *longest);

#endif
