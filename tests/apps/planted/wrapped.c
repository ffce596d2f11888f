/* Three reductions go through one wrapper, and the waiting is at the third. */
#include "planted.h"

static double sum;

__attribute__((noinline)) static void global_sum(void)
{
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    sum /= 2;
}

int main(int argc, char **argv)
{
    begin(&argc, &argv);
    for (int step = 0; step < 50; step++) {
        common_work(1);
        global_sum();
        global_sum();
        step_with_late_rank(1, extra_work, 8);
        TIMED(global_sum());
    }
    return end(MPI_COMM_WORLD);
}
