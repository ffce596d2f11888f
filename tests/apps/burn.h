/* Spends a known amount of CPU time. */
#ifndef INSTR_TESTS_BURN_H
#define INSTR_TESTS_BURN_H

#include <time.h>

static inline double thread_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static inline double wall_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* In the function that it is expanded in. The thread's clock takes a system call, so it is read
 * seldom, or some of the time would be the kernel's. */
__attribute__((always_inline)) static inline void burn(double seconds)
{
    for (double end = thread_seconds() + seconds; seconds > 0; seconds = end - thread_seconds())
        for (double until = wall_seconds() + seconds; wall_seconds() < until;)
            for (int i = 0; i < 200000; i++)
                __asm__ volatile("");
}

#endif
