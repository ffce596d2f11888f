/* On 3 ranks: 0 waits for requests, 1 in a collective, and 2 aborts once the file "go" exists. */
#include "expect.h"

#include <unistd.h>

int main(void)
{
    MPI_Comm reversed;
    MPI_Request r[3];
    MPI_Status statuses[3];
    int data[3] = {0};
    begin(MPI_THREAD_SINGLE);
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
    MPI_Comm_set_name(reversed, "reversed");
    MPI_Barrier(reversed);
    if (rank == 0) {
        MPI_Issend(&data[0], 1, MPI_INT, 1, 41, MPI_COMM_WORLD, &r[0]); /* never received */
        MPI_Irecv(&data[1], 1, MPI_INT, 1, 42, MPI_COMM_WORLD, &r[1]);  /* arrives */
        MPI_Irecv(&data[2], 1, MPI_INT, 0, 43, reversed, &r[2]);        /* never sent */
        MPI_Waitall(3, r, statuses);                                    /* rank 0 waits */
    } else if (rank == 1) {
        MPI_Send(data, 1, MPI_INT, 0, 42, MPI_COMM_WORLD);
        MPI_Pcontrol(0);                          /* which must not hide where it hangs */
        MPI_Bcast(data, 1, MPI_INT, 0, reversed); /* rank 1 waits */
    } else {
        while (access("go", F_OK) != 0)
            usleep(20000);
        MPI_Abort(MPI_COMM_WORLD, 7); /* rank 2 aborts */
    }
    return end();
}
