/* The late rank changes with every step, and a step is far shorter than a sample. */
#include "planted.h"

int main(int argc, char **argv)
{
    begin(&argc, &argv);

    for (int step = 0; step < 20000 && (step % 200 || has_time_left()); step++) {
        step_with_late_rank(step % ranks, extra_work, 0.06);
        TIMED(MPI_Barrier(MPI_COMM_WORLD));
    }
    return end(MPI_COMM_WORLD);
}
