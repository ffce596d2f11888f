/* Prints the mean nanoseconds of a parallel region in which each thread does so many steps of work.
 * Without an argument, it prints the steps that take 10 us. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { REGIONS = 30000, TRIAL_STEPS = 20000000 };

static __attribute__((noinline)) void work(long steps)
{
    double value = 1;
    for (long i = 0; i < steps; i++)
        value = value * 0.999 + 1;
    volatile double kept = value;
    (void)kept;
}

int main(int argc, char **argv)
{
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    long steps = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
#pragma omp parallel
    work(TRIAL_STEPS);
    double start = MPI_Wtime();
    for (int i = 0; steps && i < REGIONS; i++) {
#pragma omp parallel
        work(steps);
    }
    if (!steps)
        work(TRIAL_STEPS);
    double took = MPI_Wtime() - start;
    printf("%.0f\n", steps ? took * 1e9 / REGIONS : TRIAL_STEPS * 10e-6 / took);
    return MPI_Finalize();
}
