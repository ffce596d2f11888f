/* Prints the least nanoseconds per MPI call that it sees in many short rounds, for two patterns.
 * With the argument "threads", a second thread calls MPI all the while. */
#include <math.h>
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

enum { REPEATS = 2000, MIN_ROUNDS = 20 };

static const double seconds_per_pattern = 0.08;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static int null_sends(MPI_Comm comm)
{
    double value = 0;
    for (int i = 0; i < REPEATS; i++)
        MPI_Send(&value, 1, MPI_DOUBLE, MPI_PROC_NULL, 0, comm);
    return REPEATS;
}

static int exchanges(MPI_Comm comm)
{
    double out = 0, in;
    MPI_Request requests[2];
    MPI_Status *volatile ignored = MPI_STATUSES_IGNORE;
    for (int i = 0; i < REPEATS; i++) {
        MPI_Irecv(&in, 1, MPI_DOUBLE, 0, 0, comm, &requests[0]);
        MPI_Isend(&out, 1, MPI_DOUBLE, 0, 0, comm, &requests[1]);
        MPI_Waitall(2, requests, ignored);
    }
    return 3 * REPEATS;
}

static double least_nanoseconds(int (*pattern)(MPI_Comm), MPI_Comm comm)
{
    double least = INFINITY, deadline = now() + seconds_per_pattern;
    for (int round = 0; round < MIN_ROUNDS || now() < deadline; round++) {
        double start = now();
        int calls = pattern(comm);
        least = fmin(least, 1e9 * (now() - start) / calls);
    }
    return least;
}

static int finished;

/* Null sends touch nothing that MPI shares, so any slowing of the other thread is the tool's. */
static void *keep_calling(void *comm)
{
    while (!__atomic_load_n(&finished, __ATOMIC_RELAXED))
        null_sends(*(MPI_Comm *)comm);
    return NULL;
}

int main(int argc, char **argv)
{
    int threaded = argc > 1 && strcmp(argv[1], "threads") == 0, provided;
    MPI_Comm comm;
    pthread_t second;
    MPI_Init_thread(&argc, &argv, threaded ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &provided);
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    if (threaded)
        pthread_create(&second, NULL, keep_calling, &comm);
    double send = least_nanoseconds(null_sends, comm);
    printf("nanoseconds %f %f\n", send, least_nanoseconds(exchanges, comm));
    __atomic_store_n(&finished, 1, __ATOMIC_RELAXED);
    if (threaded)
        pthread_join(second, NULL);
    return MPI_Finalize();
}
