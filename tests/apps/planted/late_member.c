/* The root of a reduction waits for rank 1, which leaves at once. */
#include "planted.h"

int main(int argc, char **argv)
{
    begin(&argc, &argv);
    int sum;
    for (int step = 0; step < 50; step++) {
        step_with_late_rank(1, extra_work, 8);
        TIMED(MPI_Reduce(&step, &sum, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD));
    }
    return end(MPI_COMM_WORLD);
}
