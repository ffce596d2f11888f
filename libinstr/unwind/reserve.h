/* Shares out a fixed store among threads and signal handlers, without a lock. */
#ifndef INSTR_UNWIND_RESERVE_H
#define INSTR_UNWIND_RESERVE_H

#include <stdbool.h>
#include <stddef.h>

/* Takes `amount` from a counter that may not pass `limit`, and gives where that part starts. */
static inline bool reserve(size_t *used, size_t amount, size_t limit, size_t *start)
{
    *start = __atomic_load_n(used, __ATOMIC_RELAXED);
    do {
        if (*start + amount > limit)
            return false;
    } while (!__atomic_compare_exchange_n(used, start, *start + amount, true, __ATOMIC_ACQ_REL,
                                          __ATOMIC_RELAXED));
    return true;
}

#endif
