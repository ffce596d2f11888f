/* An array goes back and forth a number at a time. The twin sends it whole. */
#include "planted.h"

int main(int argc, char **argv)
{
    begin(&argc, &argv);
    static double values[4000];
    int count = sizeof values / sizeof *values, piece = balanced ? count : 1;
    for (int step = 0; step < 100 && has_time_left(); step++) {
        common_work(balanced ? 4 : 1);
        for (int i = 0; i < count; i += piece)
            MPI_Sendrecv_replace(values + i, piece, MPI_DOUBLE, 1 - rank, 0, 1 - rank, 0,
                                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    return end(MPI_COMM_WORLD);
}
