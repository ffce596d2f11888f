/* Prints the mean nanoseconds of the process's CPU time for an MPI call, over so many calls of one
 * pattern. Sizes and tags vary, as they cost room in a trace. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static double cpu_ns(void)
{
    struct timespec time;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
    return 1e9 * (double)time.tv_sec + (double)time.tv_nsec;
}

int main(int argc, char **argv)
{
    char out[64] = "", in[64];
    MPI_Request requests[2];
    MPI_Status statuses[2];
    MPI_Init(&argc, &argv);
    static char buffer[1 << 16];
    MPI_Buffer_attach(buffer, sizeof buffer);
    int has_requests = strcmp(argv[1], "requests") == 0, calls = atoi(argv[2]);
    double start = cpu_ns();
    for (int step = 0; step < calls / (has_requests ? 3 : 2); step++) {
        int size = 1 + step % 61, tag = step % 7;
        if (has_requests) {
            MPI_Irecv(in, sizeof in, MPI_CHAR, 0, tag, MPI_COMM_WORLD, &requests[0]);
            MPI_Isend(out, size, MPI_CHAR, 0, tag, MPI_COMM_WORLD, &requests[1]);
            MPI_Waitall(2, requests, statuses);
        } else {
            MPI_Bsend(out, size, MPI_CHAR, 0, tag, MPI_COMM_WORLD);
            MPI_Recv(in, sizeof in, MPI_CHAR, 0, tag, MPI_COMM_WORLD, statuses);
        }
    }
    printf("nanoseconds %f\n", (cpu_ns() - start) / calls);
    return MPI_Finalize();
}
