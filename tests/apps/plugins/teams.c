/* Three parallel regions in which thread 0 is 100 ms late, with 100 ms of serial code after each.
 * Prints how long thread 1 had to wait. */
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

int omp_get_thread_num(void);

int main(int argc, char **argv)
{
    int provided;
    double arrival[2] = {0}, waited = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    for (int i = 0; i < 3; i++) {
#pragma omp parallel num_threads(2)
        {
            usleep(omp_get_thread_num() == 0 ? 100000 : 0);
            arrival[omp_get_thread_num()] = MPI_Wtime();
        }
        waited += MPI_Wtime() - arrival[1];
        usleep(100000);
    }
    printf("%f\n", waited);
    return MPI_Finalize();
}
