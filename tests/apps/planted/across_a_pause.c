/* A late sender, whose first message is sent in a pause and received outside it. */
#include "planted.h"

int main(int argc, char **argv)
{
    begin(&argc, &argv);
    int value = 0;
    for (int step = 0; step < 50; step++) {
        MPI_Pcontrol(rank == 0 || step > 0);
        step_with_late_rank(1, extra_work, 8);
        if (rank == 1)
            MPI_Send(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
        else
            MPI_Recv(&value, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    return MPI_Finalize();
}
