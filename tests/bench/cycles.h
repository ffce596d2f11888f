/* The cheapest clock there is. Not instr's own, so that a baseline cannot slow down with it. */
#ifndef INSTR_BENCH_CYCLES_H
#define INSTR_BENCH_CYCLES_H

#include <stdint.h>
#include <time.h>

static inline uint64_t cycles(void)
{
#if defined(__x86_64__)
    return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
    uint64_t count;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(count));
    return count;
#else
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000u + (uint64_t)now.tv_nsec;
#endif
}

#endif
