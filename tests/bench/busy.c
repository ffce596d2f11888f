/* busy SECONDS: has a barrier every millisecond, and leaves all flushes to instr. */
#include <mpi.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    for (long steps = 1000 * strtol(argv[1], NULL, 10); steps > 0; steps--) {
        for (double end = MPI_Wtime() + 0.001; MPI_Wtime() < end;)
            ;
        MPI_Barrier(MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
