/* One thread frees a datatype while another is blocked in a send with it. On 1 rank. */
#include "expect.h"

#include <pthread.h>

static void *send_three(void *type)
{
    static const int out[15];
    EXPECT(60, 0, MPI_Ssend(out, 3, *(MPI_Datatype *)type, 0, 0, MPI_COMM_WORLD));
    return NULL;
}

int main(void)
{
    begin(MPI_THREAD_MULTIPLE);
    for (int round = 0; round < 20; round++) {
        MPI_Datatype type, given;
        pthread_t sender;
        int in[15];
        MPI_Type_contiguous(5, MPI_INT, &type);
        MPI_Type_commit(&type);
        given = type;
        pthread_create(&sender, NULL, send_three, &given);
        MPI_Probe(0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Type_free(&type);
        EXPECT(0, 60, MPI_Recv(in, 15, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
        pthread_join(sender, NULL);
    }
    return end();
}
