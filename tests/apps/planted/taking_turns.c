/* One rank computes while the other waits, so no receive is quick, though not for its size. */
#include "planted.h"

int main(int argc, char **argv)
{
    begin(&argc, &argv);
    int value = 0;
    for (int step = 0; step < 1100; step++) {
        if (rank == step % 2) {
            common_work(0.3);
            MPI_Send(&value, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD);
        } else {
            MPI_Recv(&value, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        }
    }
    return MPI_Finalize();
}
