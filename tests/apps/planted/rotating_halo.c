/* A non-blocking exchange round a ring, in which the late rank changes with every step. */
#include "planted.h"

int main(int argc, char **argv)
{
    begin(&argc, &argv);
    static char in[2048], out[2048];
    MPI_Request requests[2];
    for (int step = 0; step < 60; step++) {
        MPI_Irecv(in, sizeof in, MPI_CHAR, (rank + ranks - 1) % ranks, 0, MPI_COMM_WORLD,
                  &requests[0]);
        step_with_late_rank(step % ranks, extra_work, 8);
        MPI_Isend(out, sizeof out, MPI_CHAR, (rank + 1) % ranks, 0, MPI_COMM_WORLD, &requests[1]);
        TIMED(MPI_Waitall(2, requests, MPI_STATUSES_IGNORE));
    }
    return end(MPI_COMM_WORLD);
}
