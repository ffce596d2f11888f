/* Rank 0 spins on MPI_Test for messages from a slower rank. The twin works between tests. */
#include "planted.h"

int main(int argc, char **argv)
{
    begin(&argc, &argv);
    int value = 0;
    MPI_Request request;
    for (int step = 0; step < 50; step++) {
        if (rank == 1) {
            extra_work(10);
            MPI_Send(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
            continue;
        }
        MPI_Irecv(&value, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, &request);
        for (int done = 0; !done;) {
            if (balanced)
                common_work(0.2);
            MPI_Test(&request, &done, MPI_STATUS_IGNORE);
        }
    }
    return end(MPI_COMM_WORLD);
}
