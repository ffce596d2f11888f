/* More kinds of message than a thread has tallies for, while flushes go on. On 1 rank. */
#include "expect.h"

enum { COMMS = 60, SIZES = 12, ROUNDS = 40 };

static char out[1 << SIZES], in[1 << SIZES];

static void exchange(MPI_Comm comm, int size)
{
    MPI_Request request;
    EXPECT(0, size, MPI_Irecv(in, sizeof in, MPI_CHAR, 0, 0, comm, &request));
    EXPECT(size, 0, MPI_Send(out, size, MPI_CHAR, 0, 0, comm));
    EXPECT(0, 0, MPI_Wait(&request, MPI_STATUS_IGNORE));
    EXPECT(size, size, MPI_Allreduce(out, in, size, MPI_BYTE, MPI_BOR, comm));
}

int main(void)
{
    MPI_Comm comms[COMMS];
    begin(MPI_THREAD_SINGLE);
    for (int i = 0; i < COMMS; i++)
        MPI_Comm_dup(MPI_COMM_WORLD, &comms[i]);
    for (int round = 0; round < ROUNDS; round++)
        for (int i = 0; i < COMMS * SIZES; i++)
            exchange(comms[i / SIZES], 1 << i % SIZES);
    long messages = (long)ROUNDS * COMMS * SIZES, bytes = ROUNDS * COMMS * ((1L << SIZES) - 1);
    expect_traffic(0, messages, bytes, messages, bytes);
    return end();
}
