/* Real and virtual time, in microseconds and in ticks of the processor's constant-rate clock. */
#include "util/read_clock.h"

#include <instr/counters.h>
#include <time.h>

#define CALIBRATION_NS 1000000
#define RATE_SHIFT 32

int64_t instr_real_us(void)
{
    return instr_read_ns(CLOCK_MONOTONIC) / 1000;
}

int64_t instr_virtual_us(void)
{
    return instr_read_ns(CLOCK_THREAD_CPUTIME_ID) / 1000;
}

int64_t instr_real_cycles(void)
{
#if defined(__x86_64__)
    return (int64_t)__builtin_ia32_rdtsc();
#elif defined(__aarch64__)
    int64_t ticks;
    __asm__ volatile("isb\n\tmrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
#else
    return instr_read_ns(CLOCK_MONOTONIC);
#endif
}

struct moment {
    int64_t ns, cycles;
};

/* The tightest of a few pairs, as the thread can be preempted between the two clocks. */
static struct moment read_both_clocks(void)
{
    struct moment best = {0};
    int64_t tightest = INT64_MAX;
    for (int i = 0; i < 5; i++) {
        int64_t before = instr_real_cycles();
        int64_t ns = instr_read_ns(CLOCK_MONOTONIC);
        int64_t width = instr_real_cycles() - before;
        if (width < tightest) {
            tightest = width;
            best = (struct moment){ns, before + width / 2};
        }
    }
    return best;
}

/* Measured once, so that virtual cycles never go back. */
static double cycles_per_ns(void)
{
    static int64_t fixed_point;
    int64_t known = __atomic_load_n(&fixed_point, __ATOMIC_RELAXED);
    if (!known) {
        struct moment first = read_both_clocks(), last;
        do
            last = read_both_clocks();
        while (last.ns - first.ns < CALIBRATION_NS);
        double rate = (double)(last.cycles - first.cycles) / (double)(last.ns - first.ns);
        int64_t measured = (int64_t)(rate * (INT64_C(1) << RATE_SHIFT));
        if (__atomic_compare_exchange_n(&fixed_point, &known, measured, 0, __ATOMIC_RELAXED,
                                        __ATOMIC_RELAXED))
            known = measured;
    }
    return (double)known / (INT64_C(1) << RATE_SHIFT);
}

int64_t instr_virtual_cycles(void)
{
    double rate = cycles_per_ns();
    return (int64_t)((double)instr_read_ns(CLOCK_THREAD_CPUTIME_ID) * rate);
}
