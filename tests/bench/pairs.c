/* Prints the least nanoseconds of one way of a ping-pong, and of an allreduce, on 2 ranks. */
#include <math.h>
#include <mpi.h>
#include <stdio.h>

enum { REPEATS = 500, ROUNDS = 200 };

static int rank;

static int ping_pong(void)
{
    double value = 0;
    if (rank == 0)
        MPI_Send(&value, 1, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD);
    MPI_Recv(&value, 1, MPI_DOUBLE, !rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (rank == 1)
        MPI_Send(&value, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
    return 2;
}

static int allreduce(void)
{
    double value = 0, sum;
    MPI_Allreduce(&value, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return 1;
}

static double least_nanoseconds(int (*pattern)(void))
{
    double least = INFINITY;
    for (int round = 0; round < ROUNDS; round++) {
        double start = MPI_Wtime();
        int trips = 0;
        for (int i = 0; i < REPEATS; i++)
            trips += pattern();
        least = fmin(least, 1e9 * (MPI_Wtime() - start) / trips);
    }
    return least;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    double trip = least_nanoseconds(ping_pong), reduction = least_nanoseconds(allreduce);
    if (rank == 0)
        printf("nanoseconds %f %f\n", trip, reduction);
    return MPI_Finalize();
}
