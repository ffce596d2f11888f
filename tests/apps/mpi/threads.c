/* Threads send at once, and each completes the requests that another one posted. On 2 ranks. */
#include "expect.h"

#include <pthread.h>

enum { THREADS = 3, ROUNDS = 10, BATCH = 100 };

static MPI_Request requests[THREADS][2 * BATCH];
static char in[THREADS][BATCH][8];
static pthread_barrier_t together;

static void talk_to_self(int thread, MPI_Comm comm)
{
    char out[8] = "";
    for (int i = 0; i < 1000; i++) {
        MPI_Request r;
        EXPECT(0, thread + 1, MPI_Irecv(in[thread], 8, MPI_CHAR, 0, 0, comm, &r));
        EXPECT(thread + 1, 0, MPI_Send(out, thread + 1, MPI_CHAR, 0, 0, comm));
        EXPECT(0, 0, MPI_Wait(&r, MPI_STATUS_IGNORE));
    }
}

static void hand_over(int thread)
{
    static const char out[8];
    MPI_Request *own = requests[thread];
    for (int i = 0; i < BATCH; i++) {
        EXPECT(0, 5,
               MPI_Irecv(in[thread][i], 8, MPI_CHAR, 1 - rank, thread, MPI_COMM_WORLD, own++));
        EXPECT(5, 0, MPI_Isend(out, 5, MPI_CHAR, 1 - rank, thread, MPI_COMM_WORLD, own++));
    }
    pthread_barrier_wait(&together);
    MPI_Status statuses[2 * BATCH];
    EXPECT(0, 0, MPI_Waitall(2 * BATCH, requests[(thread + 1) % THREADS], statuses));
    pthread_barrier_wait(&together);
}

static MPI_Comm selves[THREADS];

static void *work(void *argument)
{
    int thread = (int)(long)argument;
    pthread_barrier_wait(&together);
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Comm own;
        MPI_Comm_dup(selves[thread], &own);
        talk_to_self(thread, own);
        MPI_Comm_free(&own);
        hand_over(thread);
    }
    return NULL;
}

int main(void)
{
    pthread_t threads[THREADS];
    pthread_barrier_init(&together, NULL, THREADS);
    for (long i = 1; i < THREADS; i++) /* before MPI starts */
        pthread_create(&threads[i], NULL, work, (void *)i);
    begin(MPI_THREAD_MULTIPLE);
    for (int i = 0; i < THREADS; i++)
        MPI_Comm_dup(MPI_COMM_SELF, &selves[i]);
    work(NULL);
    for (int i = 1; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    long messages = (long)THREADS * ROUNDS * BATCH;
    expect_traffic(1 - rank, messages, 5 * messages, messages, 5 * messages);
    return end();
}
