/* Passes 10 messages of 12 bytes round the ranks. With an argument, the last rank lingers. */
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    int rank, ranks, out[3] = {0}, in[3], sum;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    for (int i = 0; i < 10; i++)
        MPI_Sendrecv(out, 3, MPI_INT, (rank + 1) % ranks, 0, in, 3, MPI_INT, MPI_ANY_SOURCE, 0,
                     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Allreduce(&ranks, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0)
        printf("sum %d\n", sum);
    if (argc > 1 && rank == ranks - 1)
        sleep(2);
    return MPI_Finalize();
}
