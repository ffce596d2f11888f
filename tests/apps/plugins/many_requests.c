/* Two ranks swap 600 messages each way, with the tags 0 to 599, and wait for all in one call. */
#include <mpi.h>

enum { MESSAGES = 600, BYTES = 24 };

int main(int argc, char **argv)
{
    static char out[BYTES], in[MESSAGES][BYTES];
    static MPI_Request requests[2 * MESSAGES];
    static MPI_Status statuses[2 * MESSAGES];
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int i = 0; i < MESSAGES; i++) {
        MPI_Irecv(in[i], BYTES, MPI_CHAR, 1 - rank, i, MPI_COMM_WORLD, &requests[i]);
        MPI_Isend(out, BYTES, MPI_CHAR, 1 - rank, i, MPI_COMM_WORLD, &requests[MESSAGES + i]);
    }
    MPI_Waitall(2 * MESSAGES, requests, statuses);
    for (int i = 0; i < 1000; i++)
        MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
