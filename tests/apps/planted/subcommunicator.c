/* Rank 2 comes late on a communicator of ranks 1 and 2, while rank 0 sleeps. */
#include "planted.h"

#include <unistd.h>

int main(int argc, char **argv)
{
    begin(&argc, &argv);
    MPI_Comm group;
    MPI_Comm_split(MPI_COMM_WORLD, rank > 0, rank, &group);
    for (int step = 0; step < 50; step++) {
        if (rank == 0)
            usleep(12000);
        else
            step_with_late_rank(2, extra_work, 8);
        TIMED(MPI_Barrier(group));
    }
    return end(group);
}
