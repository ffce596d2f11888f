/* Rank 0 waits in every one of its receives. */
#include "planted.h"

int main(int argc, char **argv)
{
    begin(&argc, &argv);
    int value = 0;
    for (int step = 0; step < 50; step++) {
        step_with_late_rank(1, extra_work, 8);
        if (rank == 1)
            TIMED(MPI_Send(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD));
        else
            TIMED(MPI_Recv(&value, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
    }
    return end(MPI_COMM_WORLD);
}
