/* What is set up in a pause must be counted rightly after it. On 2 ranks. */
#include "expect.h"

#include <signal.h>

int main(int argc, char **argv)
{
    (void)argv;
    int data[4] = {0}, in[4];
    MPI_Comm reversed;
    MPI_Request send;
    begin(MPI_THREAD_SINGLE);
    MPI_Pcontrol(0);
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
    MPI_Comm_set_name(reversed, "reversed");
    MPI_Send_init(data, 3, MPI_INT, rank, 0, reversed, &send);
    for (int i = 0; i < 5; i++)
        MPI_Allreduce(data, in, 4, MPI_INT, MPI_SUM, reversed);
    MPI_Pcontrol(1);
    EXPECT(12, 0, MPI_Start(&send));
    EXPECT(0, 12, MPI_Recv(in, 4, MPI_INT, rank, 0, reversed, MPI_STATUS_IGNORE));
    EXPECT(0, 0, MPI_Wait(&send, MPI_STATUS_IGNORE));
    MPI_Pcontrol(7, "another tool's level");
    EXPECT(0, 0, MPI_Barrier(reversed));
    expect_traffic(1 - rank, 1, 12, 1, 12);
    if (argc > 1) {
        MPI_Pcontrol(2);
        fflush(expected);
        PMPI_Barrier(MPI_COMM_WORLD);
        raise(SIGKILL);
    }
    return end();
}
