/* The memory that a perf event shares with the kernel: a control page, and maybe a ring. */
#ifndef INSTR_COUNTERS_RING_H
#define INSTR_COUNTERS_RING_H

#include "counters/perf.h"

#include <stddef.h>

struct instr_ring {
    struct perf_event_mmap_page *control; /* NULL while it is not mapped */
    size_t size;                          /* of the ring alone */
};

/* Maps read-only, so that the kernel overwrites old records. Returns 0 or a negative errno. */
int instr_ring_map_view(struct instr_ring *ring, const struct instr_perf *perf, size_t pages);

/* Maps a ring that keeps its records until they are drained, halving `size` while locked memory is
 * short. Returns 0 or a negative errno. */
int instr_ring_map_queue(struct instr_ring *ring, const struct instr_perf *perf, uint64_t size);

/* Not in the child of a fork, which has no such mapping. Accepts a ring that is not mapped. */
void instr_ring_unmap(struct instr_ring *ring);

/* How many bytes the kernel has written in all. Safe in a signal handler, as is the next. */
uint64_t instr_ring_head(const struct instr_ring *ring);

/* Copies from a position as instr_ring_head counts it, round the ring's end if need be. */
void instr_ring_copy(const struct instr_ring *ring, uint64_t position, void *to, size_t size);

/* The INSTR_EDENIED or INSTR_ENOMEM for a mapping that failed. */
int instr_ring_explain(int failure, const char *name);

#endif
