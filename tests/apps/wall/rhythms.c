/* Two functions that take turns in a strict rhythm, and the part of the time that the first had.
 * Usage: rhythms paced|late|kernel|sleepy|threads MICROSECONDS SECONDS */
#include "sampled.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdbool.h>
#include <unistd.h>

#define SPINNER(name, clock)                                                                       \
    __attribute__((noinline)) void name(double end)                                                \
    {                                                                                              \
        while (clock() < end)                                                                      \
            for (int i = 0; i < steps; i++)                                                        \
                __asm__ volatile("" : : "r"(__LINE__));                                            \
    }

static int steps = 2000, zeros = -1;
static double period, (*now)(void) = wall_seconds, spent[2];

SPINNER(first, now)
SPINNER(spin, now)

__attribute__((noinline)) void second(double end)
{
    static char block[64 << 10];
    while (zeros >= 0 && now() < end)
        REQUIRE(read(zeros, block, sizeof block) > 0);
    spin(end);
    __asm__ volatile("");
}

static void take_turns(double start, double middle, double end)
{
    first(middle);
    double changed = now();
    second(end);
    spent[0] += changed - start;
    spent[1] += now() - changed;
}

static void *run_task(void *unused)
{
    double start = now();
    take_turns(start, start + 0.77 * period, start + period);
    return unused;
}

int main(int argc, char **argv)
{
    REQUIRE(argc == 4);
    period = atof(argv[2]) / 1e6;
    double seconds = atof(argv[3]), busy = strcmp(argv[1], "sleepy") == 0 ? period / 2 : period;
    bool has_threads = strcmp(argv[1], "threads") == 0;
    if (strcmp(argv[1], "kernel") == 0)
        zeros = open("/dev/zero", O_RDONLY);
    BEGIN_MEASUREMENT();
    if (strcmp(argv[1], "late") == 0)
        burn(0.8);
    if (has_threads) {
        now = thread_seconds;
        steps *= 30;
    }
    double start = wall_seconds();
    for (int turn = 0; turn < seconds / period; turn++) {
        pthread_t thread;
        double at = start + turn * period;
        struct timespec until = {(time_t)at, (long)(1e9 * (at - (double)(time_t)at))};
        if (busy < period)
            clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
        if (has_threads && pthread_create(&thread, NULL, run_task, NULL) == 0)
            pthread_join(thread, NULL);
        else
            take_turns(now(), at + busy / 2, at + busy);
    }
    printf("%f\n", spent[0] / (spent[0] + spent[1]));
    END_MEASUREMENT();
    return 0;
}
