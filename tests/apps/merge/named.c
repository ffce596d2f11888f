/* Functions whose names and lines the tests know. With MPI_RUN it is an MPI program. */
#ifdef MPI_RUN
#include <mpi.h>
#endif
#include <time.h>

#ifndef SHARE
#define SHARE 4 /* of a second */
#endif

static volatile long sink;

static inline __attribute__((always_inline)) void innermost(void)
{
    for (int i = 0; i < 100000; i++) /* hot line */
        sink += i;
}

static inline __attribute__((always_inline)) void middle(void)
{
    for (clock_t end = clock() + CLOCKS_PER_SEC / SHARE; clock() < end;)
        innermost();
}

__attribute__((noinline)) void exported(void)
{
    sink++;
}

__attribute__((noinline)) static void descend(int depth)
{
    if (depth)
        descend(depth - 1);
    else
        middle();
    exported();
}

int main(int argc, char **argv)
{
    (void)argv;
#ifdef MPI_RUN
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    descend(argc + 2);
    for (clock_t end = clock() + CLOCKS_PER_SEC / 5; rank == 0 && clock() < end;)
        continue;
#pragma GCC unroll 3
    for (int i = 0; i < 3; i++)
        MPI_Barrier(MPI_COMM_WORLD); /* the site */
    MPI_Finalize();
#else
    descend(argc + 2);
#endif
    return 0;
}
