/* The late rank changes with every step, so the ranks' totals are equal. */
#include "planted.h"

int main(int argc, char **argv)
{
    begin(&argc, &argv);

    for (int step = 0; step < 60; step++) {
        step_with_late_rank(step % ranks, extra_work, 8);
        TIMED(MPI_Barrier(MPI_COMM_WORLD));
    }
    return end(MPI_COMM_WORLD);
}
