/* What the programs with a planted fault share. Given the argument "balanced", each runs its
 * healthy twin. Rank 0 prints how long all ranks waited, by their own clocks. */
#ifndef PLANTED_H
#define PLANTED_H

#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { MOST_CALLS = 100000 };

static int rank, ranks, balanced;
static int timed_calls;
static double entered[MOST_CALLS], left[MOST_CALLS];

static inline double seconds_on(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* Defines a function that computes for so many milliseconds of CPU time. */
#define BURNER(name, step)                                                                         \
    __attribute__((noinline, unused)) static void name(double ms)                                  \
    {                                                                                              \
        static volatile double value = 1;                                                          \
        double end = seconds_on(CLOCK_THREAD_CPUTIME_ID) + ms / 1e3;                               \
        while (seconds_on(CLOCK_THREAD_CPUTIME_ID) < end)                                          \
            for (int i = 0; i < 1000; i++)                                                         \
                value = (step);                                                                    \
    }

BURNER(common_work, value * 0.5 + 1)
BURNER(extra_work, value * 0.25 + 2)
BURNER(maths_work, pow(value + 1, 0.3))

#define TIMED(call)                                                                                \
    do {                                                                                           \
        entered[timed_calls] = seconds_on(CLOCK_MONOTONIC);                                        \
        call;                                                                                      \
        left[timed_calls++] = seconds_on(CLOCK_MONOTONIC);                                         \
    } while (0)

static inline void begin(int *argc, char ***argv)
{
    MPI_Init(argc, argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    balanced = *argc > 1 && strcmp((*argv)[1], "balanced") == 0;
}

/* Ends a run of many short steps that a crowded machine would drag out. */
static inline int has_time_left(void)
{
    static double deadline;
    deadline = deadline ? deadline : seconds_on(CLOCK_MONOTONIC) + 3;
    int in_time = seconds_on(CLOCK_MONOTONIC) < deadline;
    MPI_Allreduce(MPI_IN_PLACE, &in_time, 1, MPI_INT, MPI_LAND, MPI_COMM_WORLD);
    return in_time;
}

/* The fault comes first in a step, so that it is not the last thing before the MPI call. */
static inline void step_with_late_rank(int late, void (*fault)(double), double ms)
{
    if (balanced || rank == late)
        fault(balanced ? ms / 2 : ms);
    common_work(ms / 2);
}

/* Prints the time in the timed calls until the last member of `comm` came, and all the time in
 * them. On an idle machine these agree. */
static inline int end(MPI_Comm comm)
{
    static double last[MOST_CALLS];
    double own[2] = {0}, all[2];
    MPI_Pcontrol(0);
    MPI_Allreduce(entered, last, timed_calls, MPI_DOUBLE, MPI_MAX, comm);
    for (int i = 0; i < timed_calls; i++) {
        own[0] += fmin(left[i], last[i]) - entered[i];
        own[1] += left[i] - entered[i];
    }
    MPI_Reduce(own, all, 2, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 0)
        printf("%f %f\n", all[0], all[1]);
    return MPI_Finalize();
}

#endif
