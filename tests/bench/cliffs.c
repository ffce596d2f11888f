/* Ordinary patterns that can make a tool's cost leap. Prints the least seconds of a few rounds.
 * Usage: cliffs PATTERN */
#include <mpi.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <string.h>

enum { REQUESTS = 10000, THREADS = 10000, AT_ONCE = 4, HANDOVERS = 50000, ROUNDS = 2 };

static MPI_Request requests[REQUESTS];
static int indexes[REQUESTS];

static void complete_one_by_one(void (*complete)(void))
{
    static int in[REQUESTS], out;
    for (int i = 0; i < REQUESTS; i++)
        MPI_Irecv(&in[i], 1, MPI_INT, 0, 0, MPI_COMM_SELF, &requests[i]);
    for (int i = 0; i < REQUESTS; i++) {
        MPI_Send(&out, 1, MPI_INT, 0, 0, MPI_COMM_SELF);
        complete();
    }
}

static void test_some(void)
{
    int done;
    MPI_Testsome(REQUESTS, requests, &done, indexes, MPI_STATUSES_IGNORE);
}

static void wait_any(void)
{
    MPI_Waitany(REQUESTS, requests, indexes, MPI_STATUS_IGNORE);
}

static void *task(void *unused)
{
    for (volatile int i = 0; i < 20000; i++)
        ;
    return unused;
}

static void run_tasks(void)
{
    pthread_t threads[AT_ONCE];
    for (int made = 0; made < THREADS; made += AT_ONCE) {
        for (int i = 0; i < AT_ONCE; i++)
            pthread_create(&threads[i], NULL, task, NULL);
        for (int i = 0; i < AT_ONCE; i++)
            pthread_join(threads[i], NULL);
    }
}

static sem_t there, back;

static void *echo(void *unused)
{
    for (int i = 0; i < HANDOVERS; i++) {
        sem_wait(&there);
        sem_post(&back);
    }
    return unused;
}

static void hand_over(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, echo, NULL);
    for (int i = 0; i < HANDOVERS; i++) {
        sem_post(&there);
        sem_wait(&back);
    }
    pthread_join(thread, NULL);
}

int main(int argc, char **argv)
{
    int level;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
    sem_init(&there, 0, 0);
    sem_init(&back, 0, 0);
    double least = 1e9;
    for (int round = 0; round < ROUNDS; round++) {
        double start = MPI_Wtime();
        if (strcmp(argv[1], "threads") == 0)
            run_tasks();
        else if (strcmp(argv[1], "handovers") == 0)
            hand_over();
        else
            complete_one_by_one(strcmp(argv[1], "MPI_Waitany") == 0 ? wait_any : test_some);
        double time = MPI_Wtime() - start;
        least = time < least ? time : least;
    }
    printf("%f\n", least);
    return MPI_Finalize();
}
