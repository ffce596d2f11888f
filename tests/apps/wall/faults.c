/* Page faults in known places. Usage: faults SCENARIO */
#include "sampled.h"

#include <pthread.h>
#include <sys/mman.h>

/* Macros, as an inlined function would be a function of its own in the profile. */
#define TOUCH(pages)                                                                               \
    do {                                                                                           \
        volatile char *start =                                                                     \
            mmap(NULL, (pages)*4096L, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); \
        madvise((void *)start, (pages)*4096L, MADV_NOHUGEPAGE);                                    \
        for (long page = 0; page < (pages); page++)                                                \
            start[page * 4096] = 1;                                                                \
        munmap((void *)start, (pages)*4096L);                                                      \
    } while (0)
#define SPIN(steps)                                                                                \
    for (int i = 0; i < (steps); i++)                                                              \
    __asm__ volatile("")

__attribute__((noinline)) void allocate(long pages)
{
    TOUCH(pages);
}

__attribute__((noinline)) void compute(int steps)
{
    SPIN(steps);
}

__attribute__((noinline)) void *steady(void *unused)
{
    long faults = 0;
    double began = wall_seconds();
    for (; wall_seconds() < began + 1; faults++) {
        TOUCH(1);
        SPIN(1500000);
    }
    printf("%f\n", (double)faults / (wall_seconds() - began));
    return unused;
}

static void steady_on_a_worker(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, steady, NULL);
    pthread_join(thread, NULL);
}

static void alternate(long pages, int steps)
{
    for (double end = wall_seconds() + 1; wall_seconds() < end;) {
        allocate(pages);
        compute(steps);
    }
}

static void in_turns(void)
{
    alternate(1000, 5000000);
}

static void in_rare_bursts(void)
{
    alternate(100, 60000000);
}

static void finely_mixed(void)
{
    alternate(20, 700000);
}

static void between_calls(void)
{
    for (int i = 0; i < 1000; i++) {
        allocate(200);
        MPI_Barrier(MPI_COMM_WORLD);
    }
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"worker", steady_on_a_worker}, {"turns", in_turns},      {"bursts", in_rare_bursts},
        {"mixed", finely_mixed},        {"calls", between_calls}, {NULL},
    };
    REQUIRE(argc == 2);
    return play(scenarios, argv[1]);
}
