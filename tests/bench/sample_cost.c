/* What a 20-frame sample adds to a loop, with instr and with an empty handler in turn. Each costs
 * the gap that it leaves between two readings of the clock. Prints nanoseconds: for the empty
 * handler, then for instr. Run it on one rank, with INSTR_SAMPLE at the rate given.
 * Usage: sample_cost HERTZ */
#include <instr/counters.h>
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { FRAMES = 20, FRAMES_OUTSIDE = 6, ROUNDS = 10, SAMPLES = 100, MOST_GAPS = 4 * SAMPLES };

static int64_t period;

static int64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

static int ascending(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

struct gap {
    int64_t length, start;
};

/* Samples come one period apart, which tells them from the kernel's tick and other interrupts. */
static int64_t median_sample(struct gap *gaps, int count)
{
    int64_t lengths[MOST_GAPS];
    int found = 0;
    for (int i = 0; i < count; i++)
        for (int j = i + 1; j < count; j++)
            if (llabs(gaps[j].start - gaps[i].start - period) < 5000) {
                lengths[found++] = gaps[j].length;
                break;
            }
    qsort(lengths, found, sizeof *lengths, ascending);
    return found > SAMPLES / 4 ? lengths[found / 2] : INT64_MAX;
}

__attribute__((noinline)) static int64_t watch_clock(void)
{
    struct gap gaps[MOST_GAPS];
    int count = 0;
    for (int64_t last = now(), end = last + SAMPLES * period; last < end && count < MOST_GAPS;) {
        int64_t next = now();
        if (next - last > 1000)
            gaps[count++] = (struct gap){next - last, last};
        last = next;
    }
    return median_sample(gaps, count);
}

/* Calls from two places in turn, so that no frame repeats the one before. */
__attribute__((noinline)) static int64_t descend(int depth)
{
    int64_t cost;
    if (depth == 1)
        return watch_clock();
    if (depth % 2) {
        cost = descend(depth - 1);
        __asm__ volatile("nop");
    } else {
        cost = descend(depth - 1);
        __asm__ volatile("nop; nop");
    }
    return cost;
}

static void do_nothing(int signal)
{
    (void)signal;
}

static void never_called(const instr_overflow *overflow, void *user)
{
    (void)overflow, (void)user;
}

/* The library only arms the event: the handler itself is replaced. */
static instr_set *open_empty_sampler(void)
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

static void keep_least(int64_t *least, int64_t cost)
{
    *least = cost < *least ? cost : *least;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    period = 1000000000 / (argc > 1 ? atoi(argv[1]) : 1000);
    instr_set *empty = open_empty_sampler();
    int64_t least_empty = INT64_MAX, least_instr = INT64_MAX;
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Pcontrol(0);
        instr_set_start(empty);
        keep_least(&least_empty, descend(FRAMES - FRAMES_OUTSIDE));
        instr_set_stop(empty);
        MPI_Pcontrol(1);
        keep_least(&least_instr, descend(FRAMES - FRAMES_OUTSIDE));
    }
    printf("%lld %lld\n", (long long)least_empty, (long long)least_instr);
    return MPI_Finalize();
}
