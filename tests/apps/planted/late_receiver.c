/* The ranks take turns to be late for a message, whose sender cannot go on until they receive. */
#include "planted.h"

int main(int argc, char **argv)
{
    begin(&argc, &argv);
    int value = 0;
    for (int step = 0; step < 60; step++) {
        int receiver = step % 2;
        step_with_late_rank(receiver, extra_work, 8);
        if (rank == receiver)
            TIMED(MPI_Recv(&value, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
        else
            TIMED(MPI_Ssend(&value, 1, MPI_INT, receiver, 0, MPI_COMM_WORLD));
        MPI_Barrier(MPI_COMM_WORLD);
    }
    return end(MPI_COMM_WORLD);
}
