/* Counters that only rise, and that another thread sleeps on. Unlike a condition variable they can
 * be raised from a signal handler, and neither cancel nor follow the date. All keep errno. */
#ifndef INSTR_BASE_FUTEX_H
#define INSTR_BASE_FUTEX_H

#include <stdbool.h>
#include <stdint.h>

#define INSTR_SECOND INT64_C(1000000000)
#define INSTR_NEVER INT64_MAX

static inline unsigned instr_futex_read(const unsigned *counter)
{
    return __atomic_load_n(counter, __ATOMIC_ACQUIRE);
}

static inline bool instr_futex_reached(const unsigned *counter, unsigned value)
{
    return (int)(instr_futex_read(counter) - value) >= 0;
}

void instr_futex_raise_to(unsigned *counter, unsigned value);
void instr_futex_raise(unsigned *counter); /* by one */

/* Returns whether it was reached within `limit_ns`, which may be INSTR_NEVER. */
bool instr_futex_await(unsigned *counter, unsigned value, int64_t limit_ns);

#endif
