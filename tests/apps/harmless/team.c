/* A plain hybrid program, whose sum depends on the size of its team. Usage: team STEPS */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int omp_get_max_threads(void), omp_get_num_procs(void);

int main(int argc, char **argv)
{
    int level, rank;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    long sum = 0;
    for (long step = strtol(argv[1], NULL, 10); step > 0 && rank == 0; step--) {
#pragma omp parallel reduction(+ : sum)
        for (volatile int i = 0; i < 100000; i++)
            sum++;
    }
    if (rank == 0)
        printf("%d threads on %d CPUs: %ld\n", omp_get_max_threads(), omp_get_num_procs(), sum);
    return MPI_Finalize();
}
