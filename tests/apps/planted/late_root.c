/* The root of a broadcast comes late. */
#include "planted.h"

int main(int argc, char **argv)
{
    begin(&argc, &argv);
    int value = 0;
    for (int step = 0; step < 50; step++) {
        step_with_late_rank(1, extra_work, 8);
        TIMED(MPI_Bcast(&value, 1, MPI_INT, 1, MPI_COMM_WORLD));
    }
    return end(MPI_COMM_WORLD);
}
