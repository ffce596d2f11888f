#include "counters/ring.h"

#include "base/error.h"
#include "base/heap.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define LARGEST_RING (1U << 30)

static int map(struct instr_ring *ring, const struct instr_perf *perf, size_t size, int protection)
{
    void *memory;
    int failure = instr_perf_map(perf, getpagesize() + size, protection, &memory);
    if (failure)
        return failure;
    *ring = (struct instr_ring){memory, size};
    /* Faults the pages in now, so that a set does not count that later. */
    (void)instr_ring_head(ring);
    if (size)
        (void)*((volatile char *)memory + getpagesize());
    return 0;
}

int instr_ring_map_view(struct instr_ring *ring, const struct instr_perf *perf, size_t pages)
{
    return map(ring, perf, pages * getpagesize(), PROT_READ);
}

int instr_ring_map_queue(struct instr_ring *ring, const struct instr_perf *perf, uint64_t size)
{
    size_t page = getpagesize(), trying = page;
    while (trying < size && trying < LARGEST_RING)
        trying *= 2;
    for (;; trying /= 2) {
        int failure = map(ring, perf, trying, PROT_READ | PROT_WRITE);
        if ((failure != -EPERM && failure != -ENOMEM) || trying == page)
            return failure;
    }
}

void instr_ring_unmap(struct instr_ring *ring)
{
    if (ring->control)
        instr_pages_put(ring->control, getpagesize() + ring->size);
    ring->control = NULL;
}

uint64_t instr_ring_head(const struct instr_ring *ring)
{
    return __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
}

void instr_ring_copy(const struct instr_ring *ring, uint64_t position, void *to, size_t size)
{
    const char *data = (const char *)ring->control + getpagesize();
    size_t start = position & (ring->size - 1);
    size_t first = size < ring->size - start ? size : ring->size - start;
    memcpy(to, data + start, first);
    memcpy((char *)to + first, data, size - first);
}

int instr_ring_explain(int failure, const char *name)
{
    if (failure == -EPERM)
        return instr_fail(INSTR_EDENIED,
                          "no locked memory is left for %s; raise `ulimit -l` or "
                          "kernel.perf_event_mlock_kb",
                          name);
    return instr_fail(INSTR_ENOMEM, "cannot map a buffer for %s: %s", name, strerror(-failure));
}
