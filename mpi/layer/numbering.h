/* Numbers the messages between two ranks alike at both ends, without talking. MPI keeps the order
 * of those with one communicator and tag, so each end counts them as they are posted. Tags share
 * counters by hash; where the two ends order those differently, some numbers find no match. */
#ifndef INSTR_MPI_NUMBERING_H
#define INSTR_MPI_NUMBERING_H

#include "communicators.h"
#include "handles.h"

#pragma GCC visibility push(hidden)

enum { TAG_BITS = 8 };
enum direction { OUTGOING, INCOMING };

struct instr_mpi_link {
    uint32_t counts[1 << TAG_BITS][2];
};

/* By world rank; NULL before the first message. */
extern struct instr_mpi_link **instr_mpi_links;
extern unsigned instr_mpi_link_count;

void instr_mpi_numbering_start(int ranks);

/* NULL once there are too many. */
struct instr_mpi_link *instr_mpi_link_create(int peer);

/* NULL for a wildcard, or a message that cannot be counted. */
ALWAYS_INLINE uint32_t *message_counter(const struct instr_communicator *comm, int peer, int tag,
                                        enum direction direction)
{
    if (UNLIKELY((unsigned)peer >= instr_mpi_link_count || tag == INSTR_MPI_ANY_TAG || !comm))
        return NULL;
    struct instr_mpi_link *link = __atomic_load_n(&instr_mpi_links[peer], __ATOMIC_ACQUIRE);
    if (UNLIKELY(!link) && !(link = instr_mpi_link_create(peer)))
        return NULL;
    return &link->counts[hash_bits((instr_word)comm->info.id + tag, TAG_BITS)][direction];
}

/* Adds to the count, and returns it: 1 takes a number, and -1 gives it back. */
ALWAYS_INLINE uint32_t count_message(const struct instr_communicator *comm, int peer, int tag,
                                     enum direction direction, int step)
{
    uint32_t *counter = message_counter(comm, peer, tag, direction);
    if (UNLIKELY(!counter))
        return 0;
    if (UNLIKELY(LOAD(instr_mpi_concurrent)))
        return __atomic_add_fetch(counter, step, __ATOMIC_RELAXED);
    return *counter += step;
}

/* The number that the next receive will get. */
ALWAYS_INLINE uint32_t next_incoming(const struct instr_communicator *comm, int peer, int tag)
{
    const uint32_t *counter = message_counter(comm, peer, tag, INCOMING);
    return counter ? LOAD(*counter) + 1 : 0;
}

#pragma GCC visibility pop

#endif
