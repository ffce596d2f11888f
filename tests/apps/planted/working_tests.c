/* Rank 1 does tiny pieces of work, and tests between them, until rank 0 sends. It never waits. */
#include "planted.h"

__attribute__((noinline)) static void piece(void)
{
    static volatile double value = 1;
    for (int i = 0; i < 80; i++)
        value = value * 0.5 + 1;
}

int main(int argc, char **argv)
{
    begin(&argc, &argv);
    for (int step = 0; step < 50; step++) {
        int found = 0;
        if (rank == 0)
            common_work(10);
        while (rank == 1 && !found) {
            piece();
            MPI_Iprobe(0, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
        }
        MPI_Sendrecv_replace(&found, 1, MPI_INT, 1 - rank, 0, 1 - rank, 0, MPI_COMM_WORLD,
                             MPI_STATUS_IGNORE);
    }
    return MPI_Finalize();
}
