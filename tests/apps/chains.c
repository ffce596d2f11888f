/* chains pipeline|stencil|wavefront CULPRIT: ranks whose work is sleeping, so that many fit on few
 * cores. The culprit sleeps longer. There is no collective. */
#include <math.h>
#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { STEPS = 60 };

static volatile int calls;

__attribute__((noinline)) static void common_work(void)
{
    calls += usleep(10000);
}

__attribute__((noinline)) static void extra_work(void)
{
    calls += usleep(15000);
}

/* Spinning in MPI would take the CPUs from the others. */
static void await_all(int count, MPI_Request *requests)
{
    for (int done = 0; MPI_Testall(count, requests, &done, MPI_STATUSES_IGNORE), !done;)
        usleep(300);
}

static void receive_from(const int *peers, int count)
{
    static int values[4];
    MPI_Request requests[4];
    for (int i = 0; i < count; i++)
        MPI_Irecv(&values[i], 1, MPI_INT, peers[i], 0, MPI_COMM_WORLD, &requests[i]);
    await_all(count, requests);
}

int main(int argc, char **argv)
{
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    int is_stencil = strcmp(argv[1], "stencil") == 0;
    int width = strcmp(argv[1], "pipeline") == 0 ? ranks : (int)sqrt(ranks);
    int peers[] = {rank % width ? rank - 1 : MPI_PROC_NULL,
                   rank >= width ? rank - width : MPI_PROC_NULL,
                   (rank + 1) % width ? rank + 1 : MPI_PROC_NULL,
                   rank + width < ranks ? rank + width : MPI_PROC_NULL};
    for (int step = 0; step < STEPS; step++) {
        receive_from(peers, is_stencil ? 0 : 2);
        if (rank == strtol(argv[2], NULL, 10))
            extra_work();
        common_work();
        for (int i = is_stencil ? 0 : 2; i < 4; i++)
            MPI_Send(&step, 1, MPI_INT, peers[i], 0, MPI_COMM_WORLD);
        receive_from(peers, is_stencil ? 4 : 0);
    }
    return MPI_Finalize();
}
