/* Prints the nanoseconds for two clock reads and for a region's begin and end, the least of many
 * interleaved rounds. With an argument, a measurement runs. */
#include "cycles.h"

#include <instr/instr.h>
#include <stdio.h>
#include <time.h>

enum { ROUNDS = 200, REPEATS = 2000 };

static double now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return 1e9 * (double)now.tv_sec + (double)now.tv_nsec;
}

static volatile uint64_t sink;

static __attribute__((noinline)) void two_clock_reads(void)
{
    uint64_t start = cycles();
    sink += cycles() - start;
}

static __attribute__((noinline)) void one_region(void)
{
    instr_region_begin("halo exchange");
    instr_region_end("halo exchange");
}

int main(int argc, char **argv)
{
    (void)argv;
    void (*const cases[])(void) = {two_clock_reads, one_region};
    double least[] = {1e9, 1e9};
    if (argc > 1)
        instr_start();
    for (int round = 0; round < 2 * ROUNDS; round++) {
        double start = now_ns();
        for (int i = 0; i < REPEATS; i++)
            cases[round % 2]();
        double each = (now_ns() - start) / REPEATS;
        least[round % 2] = each < least[round % 2] ? each : least[round % 2];
    }
    printf("%f %f\n", least[0], least[1]);
    return argc > 1 ? instr_stop() : 0;
}
