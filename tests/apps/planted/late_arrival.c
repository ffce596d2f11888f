/* Rank 1 comes late to a reduction, from a function whose time is all in libm. */
#include "planted.h"

int main(int argc, char **argv)
{
    begin(&argc, &argv);
    double sum = 0;
    for (int step = 0; step < 50; step++) {
        step_with_late_rank(1, maths_work, 8);
        TIMED(MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD));
    }
    return end(MPI_COMM_WORLD);
}
