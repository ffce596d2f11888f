/* Programs for tests/trace, chosen by the first argument. The second is a number of steps. */
#include <instr/instr.h>
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static int rank, ranks, steps, next, previous;
static char out[1000], in[1000];

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void work(double seconds)
{
    for (double end = now() + seconds; now() < end;)
        continue;
}

/* Step n sends 100 + n bytes with tag n to the next rank. */
static void exchange(int step, MPI_Comm comm)
{
    MPI_Request requests[2];
    MPI_Status statuses[2];
    MPI_Irecv(in, sizeof in, MPI_CHAR, previous, step % 500, comm, &requests[0]);
    MPI_Isend(out, 100 + step % 500, MPI_CHAR, next, step % 500, comm, &requests[1]);
    MPI_Waitall(2, requests, statuses);
}

static void one_sided(void)
{
    int cells[4] = {0}, one = 1, got[2];
    MPI_Win window;
    MPI_Win_create(cells, sizeof cells, sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    MPI_Win_fence(0, window);
    MPI_Put(&one, 1, MPI_INT, next, 0, 1, MPI_INT, window);
    MPI_Win_fence(0, window);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, previous, 0, window);
    MPI_Get(got, 2, MPI_INT, previous, 0, 2, MPI_INT, window);
    MPI_Accumulate(&one, 1, MPI_INT, previous, 3, 1, MPI_INT, MPI_SUM, window);
    MPI_Win_unlock(previous, window);
    MPI_Win_free(&window);
}

static void *exchange_on(void *comm)
{
    instr_region_begin("helper");
    exchange(400, *(MPI_Comm *)comm);
    instr_region_end("helper");
    return NULL;
}

/* One of each kind, for three ranks. */
static void everything(void)
{
    for (int step = 0; step < steps; step++) {
        instr_region_begin("step");
        instr_region_begin("halo");
        exchange(step, MPI_COMM_WORLD);
        instr_region_end("halo");
        instr_region_end("step");
    }
    MPI_Comm reversed, copy;
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
    MPI_Comm_set_name(reversed, "reversed");
    if (rank == 0)
        MPI_Send(out, 7, MPI_CHAR, 0, 777, reversed);
    if (rank == 2)
        MPI_Recv(in, 9, MPI_CHAR, MPI_ANY_SOURCE, MPI_ANY_TAG, reversed, MPI_STATUS_IGNORE);
    MPI_Bcast(out, 24, MPI_CHAR, 0, reversed);
    MPI_Request request;
    MPI_Iallreduce(out, in, 5, MPI_INT, MPI_MAX, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    one_sided();
    pthread_t helper;
    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
    pthread_create(&helper, NULL, exchange_on, &copy);
    pthread_join(helper, NULL);
    if (fork() == 0) {
        for (int i = 0; i < 100000; i++) {
            instr_region_begin("child");
            instr_region_end("child");
        }
        _exit(0);
    }
    wait(NULL);
}

/* Rank 0 waits for rank 1 by a time that differs in each step: in a receive, and in every 50th step
 * in a loop of tests. */
static void late(void)
{
    for (int step = 0; step < steps; step++) {
        MPI_Request request;
        work(rank * 10e-6 * (step * 7 % 23));
        if (rank == 1) {
            MPI_Send(out, 1, MPI_CHAR, 0, step % 50 == 0, MPI_COMM_WORLD);
        } else if (step % 50) {
            MPI_Recv(in, 1, MPI_CHAR, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        } else {
            MPI_Irecv(in, 1, MPI_CHAR, 1, 1, MPI_COMM_WORLD, &request);
            for (int done = 0; !done; usleep(10))
                MPI_Test(&request, &done, MPI_STATUS_IGNORE);
        }
    }
}

/* Rank 0 waits 20 ms for rank 1 in a loop of tests, which it leaves for some work after 2 ms. */
static void resumed(void)
{
    for (int step = 0; step < steps; step++) {
        MPI_Request request;
        if (rank == 1) {
            work(20e-3);
            MPI_Send(out, 1, MPI_CHAR, 0, 0, MPI_COMM_WORLD);
            continue;
        }
        MPI_Irecv(in, 1, MPI_CHAR, 1, 0, MPI_COMM_WORLD, &request);
        double leave_at = now() + 2e-3;
        for (int done = 0; !done; usleep(10)) {
            if (now() > leave_at) {
                work(300e-6);
                leave_at += 1e6;
            }
            MPI_Test(&request, &done, MPI_STATUS_IGNORE);
        }
    }
}

static void *kill_soon(void *unused)
{
    usleep(200000);
    MPI_Pcontrol(2);
    raise(SIGKILL);
    return unused;
}

int main(int argc, char **argv)
{
    int provided;
    MPI_Init_thread(&argc, &argv,
                    strcmp(argv[1], "killed") ? MPI_THREAD_SERIALIZED : MPI_THREAD_MULTIPLE,
                    &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    next = (rank + 1) % ranks;
    previous = (rank + ranks - 1) % ranks;
    steps = atoi(argv[2]);
    if (strcmp(argv[1], "everything") == 0)
        everything();
    else if (strcmp(argv[1], "late") == 0)
        late();
    else if (strcmp(argv[1], "resumed") == 0)
        resumed();
    else
        for (int step = 0; step < steps; step++)
            exchange(step, MPI_COMM_WORLD);
    if (strcmp(argv[1], "killed") == 0) {
        instr_region_begin("last");
        pthread_create(&(pthread_t){0}, NULL, kill_soon, NULL);
        MPI_Recv(in, 1, MPI_CHAR, previous, 999, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    return MPI_Finalize();
}
