/* Allocations, which libinstr-heap.so interposes where it is preloaded. From instr 1.1 on.
 *
 * That library stands alone, so the service is a symbol: find it with dlsym during `start`. */
#ifndef INSTR_SERVICE_HEAP_H
#define INSTR_SERVICE_HEAP_H

#include <stddef.h>
#include <stdint.h>

#define INSTR_HEAP_SERVICE_SYMBOL "instr_heap_service_1"

/* Every block this large is sampled, and of the others one for each so many bytes. */
#define INSTR_HEAP_SAMPLE_BYTES (256 << 10)

/* These run inside the allocator's calls, on any thread and in forked children. They must keep
 * errno, and neither allocate nor lock. */
struct instr_heap_observer {
    /* The block stands for `weight` bytes. */
    void (*sampled)(void *block, int64_t weight);
    /* Before every block is freed, sampled or not; perhaps twice. */
    void (*freeing)(void *block);
};

struct instr_heap_service {
    /* There is one observer, or NULL. It must last as long as the process. */
    void (*observe)(const struct instr_heap_observer *observer);
};

#endif
