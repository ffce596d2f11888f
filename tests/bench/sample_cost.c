/* What a 20-frame sample adds to a loop, with instr and with an empty handler in turn. Each costs
 * the gap that it leaves between two readings of the clock. Prints a line of nanoseconds for each
 * round: for the empty handler, for the kernel's tick alone, and for instr. Run it on one rank,
 * sampled at 250 Hz. */
#include "session/state.h"

#include <instr/counters.h>
#include <mpi.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { ROUNDS = 150, SAMPLES = 15, PERIOD_NS = 4000000 };

static bool wants_bare_ticks;
static volatile uint64_t empty_signals;

static int64_t read_clock(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

static int64_t now(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

static int ascending(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

/* Tells a signal from the kernel's tick and from other interrupts. */
static uint64_t signals_so_far(void)
{
    const struct instr_thread_slot *slot = (const struct instr_thread_slot *)instr_layer_self;
    return empty_signals + __atomic_load_n(&slot->work.samples, __ATOMIC_RELAXED);
}

/* The median cost of some samples. */
__attribute__((noinline)) static int64_t watch_clock(void)
{
    static int64_t gaps[SAMPLES];
    uint64_t signals = signals_so_far();
    int count = 0;
    for (int64_t last = now(), next; count < SAMPLES; last = next) {
        int64_t tick = wants_bare_ticks ? read_clock(CLOCK_MONOTONIC_COARSE) : 0;
        next = now();
        if (next - last < 1000)
            continue;
        if (wants_bare_ticks ? read_clock(CLOCK_MONOTONIC_COARSE) != tick
                             : signals_so_far() != signals)
            gaps[count++] = next - last;
        signals = signals_so_far();
        next = now();
    }
    qsort(gaps, SAMPLES, sizeof *gaps, ascending);
    return gaps[SAMPLES / 2];
}

/* With the clock's two frames, watch_clock, main and the C library's three, these make 20. */
#define FRAME(name, inner)                                                                         \
    __attribute__((noinline)) static int64_t name(void)                                            \
    {                                                                                              \
        char locals[200];                                                                          \
        int64_t cost = inner();                                                                    \
        __asm__ volatile("" : : "r"(locals) : "memory");                                           \
        return cost;                                                                               \
    }
#define THREE_FRAMES(name, inner)                                                                  \
    FRAME(name##_a, inner) FRAME(name##_b, name##_a) FRAME(name, name##_b)
THREE_FRAMES(fourth, watch_clock)
THREE_FRAMES(third, fourth)
THREE_FRAMES(second, third)
THREE_FRAMES(first, second)
FRAME(descend, first)

static void do_nothing(int signal)
{
    (void)signal;
    empty_signals++;
}

static void never_called(const instr_overflow *overflow, void *user)
{
    (void)overflow, (void)user;
}

/* The library only arms the event: the handler itself is replaced. */
static instr_set *open_empty_sampler(int64_t period)
{
    instr_set *set;
    instr_overflow_options options = {.size = sizeof options,
                                      .delivery = INSTR_DELIVER_INTERRUPT,
                                      .threshold = period,
                                      .handler = never_called,
                                      .signal = SIGPROF};
    if (instr_set_create(&set, NULL) < 0 || instr_set_add(set, "task-clock") < 0 ||
        instr_set_overflow(set, 0, &options) < 0) {
        fprintf(stderr, "%s\n", instr_last_error());
        exit(77);
    }
    signal(SIGPROF, do_nothing);
    return set;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    instr_set *empty = open_empty_sampler(PERIOD_NS);
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Pcontrol(0);
        instr_set_start(empty);
        long long with_empty_handler = descend();
        instr_set_stop(empty);
        wants_bare_ticks = true;
        long long bare_tick = descend();
        wants_bare_ticks = false;
        MPI_Pcontrol(1);
        printf("%lld %lld %lld\n", with_empty_handler, bare_tick, (long long)descend());
    }
    return MPI_Finalize();
}
