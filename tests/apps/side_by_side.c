/* Ranks whose time is not that of one busy thread. On 2 ranks.
 *   threads  two threads of rank 0 wait in MPI, each inside a region, while rank 1 sleeps
 *   naps     each rank computes, and then sleeps for longer */
#include <instr/instr.h>
#include <mpi.h>
#include <pthread.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { SLEEP_US = 400000, WORK_US = 150000 };

__attribute__((noinline)) void work(void)
{
    volatile double sum = 0;
    for (clock_t end = clock() + WORK_US; clock() < end;)
        for (int i = 0; i < 200000; i++)
            sum += 1;
}

static void *receive(void *unused)
{
    instr_region_begin("receive");
    MPI_Recv(NULL, 0, MPI_CHAR, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    instr_region_end("receive");
    return unused;
}

int main(int argc, char **argv)
{
    int rank, provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (strcmp(argv[1], "naps") == 0) {
        work();
        usleep(SLEEP_US);
    } else if (rank == 0) {
        pthread_t second;
        pthread_create(&second, NULL, receive, NULL);
        receive(NULL);
        pthread_join(second, NULL);
    } else {
        usleep(SLEEP_US);
        for (int i = 0; i < 2; i++)
            MPI_Send(NULL, 0, MPI_CHAR, 0, 0, MPI_COMM_WORLD);
    }
    MPI_Finalize();
    return 0;
}
