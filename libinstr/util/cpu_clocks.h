/* Linux's names for a thread's CPU clocks, which any thread of the process may read. */
#ifndef INSTR_UTIL_CPU_CLOCKS_H
#define INSTR_UTIL_CPU_CLOCKS_H

#include <time.h>

/* The first two advance by whole ticks; the second only on those that find it in user mode. */
enum cpu_clock { CPU_CLOCK_TICKED, CPU_CLOCK_TICKED_USER, CPU_CLOCK_EXACT };

static inline clockid_t cpu_clock_of(int tid, enum cpu_clock kind)
{
    enum { PER_THREAD = 4 };
    return (clockid_t)(~(unsigned)tid << 3 | PER_THREAD | kind);
}

#endif
