/* Each rank tests for a message between tiny pieces of work, and none comes. The twin tests less
 * often. */
#include "planted.h"

int main(int argc, char **argv)
{
    begin(&argc, &argv);
    static volatile int work;
    int found;
    for (int step = 0; step < 20000; step++) {
        for (int i = 0; i < 200; i++) {
            for (int j = 0; j < 30; j++)
                work++;
            if (!balanced || i == 0)
                MPI_Iprobe(1 - rank, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
        }
        MPI_Send(&step, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
