/* Rank 1 comes late because it is asleep. */
#include "planted.h"

#include <unistd.h>

static void doze(double ms)
{
    usleep((useconds_t)(ms * 1e3));
}

int main(int argc, char **argv)
{
    begin(&argc, &argv);

    for (int step = 0; step < 40; step++) {
        step_with_late_rank(1, doze, 10);
        TIMED(MPI_Barrier(MPI_COMM_WORLD));
    }
    return end(MPI_COMM_WORLD);
}
