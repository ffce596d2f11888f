/* ways WAY CAUSE [mended]: two ranks take turns to be 6 ms late, for that cause, and the other
 * waits in that way. In the mended twin each spends 3 ms. Rank 0 prints how long they waited in
 * all, and how long the steps took. */
#include <fcntl.h>
#include <math.h>
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>
#ifdef OPEN_MPI
#include <mpi-ext.h>
#if MPI_VERSION < 4
#define MPI_Barrier_init MPIX_Barrier_init
#endif
#endif

#define NAMED __attribute__((noinline)) static void
#define WORLD MPI_COMM_WORLD

enum { STEPS = 70, LARGE = 1 << 16 };

static int rank, other, late, step;
static char out[LARGE], in[LARGE];
static MPI_Comm ring;
static MPI_Win window;
static MPI_Group partner;
static MPI_File file;
static MPI_Request requests[2], pair[2], barrier;

static inline __attribute__((always_inline)) double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* ---- Causes. Each lasts until then. ---- */

#define SPIN(until, factor)                                                                        \
    for (volatile double value = 1; now() < (until);)                                              \
        for (int i = 0; i < 500; i++)                                                              \
    value = value * (factor) + 1

NAMED common_work(double until)
{
    SPIN(until, 0.5);
}

NAMED computing(double until)
{
    SPIN(until, 0.25);
}

NAMED reading(double until)
{
    static char buffer[1 << 20];
    int zeros = open("/dev/zero", O_RDONLY);
    while (now() < until && read(zeros, buffer, sizeof buffer) > 0)
        ;
    close(zeros);
}

NAMED faulting(double until)
{
    enum { SIZE = 1 << 18 };
    while (now() < until) {
        volatile char *memory = mmap(NULL, SIZE, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        for (int i = 0; i < SIZE; i += 4096)
            memory[i] = 1;
        munmap((void *)memory, SIZE);
    }
}

NAMED sleeping(double until)
{
    struct timespec end = {(time_t)until, (long)(fmod(until, 1) * 1e9)};
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &end, NULL))
        ;
}

/* ---- Ways. In each, the rank that is on time cannot go on without the late one. ---- */

static void allreduce(void)
{
    MPI_Allreduce(out, in, 1, MPI_INT, MPI_SUM, WORLD);
}

static void post_exchange(void)
{
    MPI_Irecv(in, 8, MPI_CHAR, other, step, WORLD, &requests[0]);
    MPI_Isend(out, 8, MPI_CHAR, other, step, WORLD, &requests[1]);
}

static void waitall(void)
{
    post_exchange();
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

static void testall(void)
{
    post_exchange();
    for (int done = 0; !done;)
        MPI_Testall(2, requests, &done, MPI_STATUSES_IGNORE);
}

static void test_and_sleep(void)
{
    post_exchange();
    for (int done = 0; MPI_Testall(2, requests, &done, MPI_STATUSES_IGNORE), !done;)
        usleep(50);
}

static void get_status(void)
{
    post_exchange();
    for (int i = 0; i < 2; i++)
        for (int done = 0; !done;)
            MPI_Request_get_status(requests[i], &done, MPI_STATUS_IGNORE);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

static void iprobe(void)
{
    MPI_Send(out, 8, MPI_CHAR, other, 0, WORLD);
    for (int found = 0; !found;)
        MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &found, MPI_STATUS_IGNORE);
    MPI_Recv(in, 8, MPI_CHAR, other, 0, WORLD, MPI_STATUS_IGNORE);
}

/* The second message is received first, and from any source. */
static void crossed_tags(void)
{
    MPI_Send(out, 8, MPI_CHAR, other, 1, WORLD);
    MPI_Send(out, 8, MPI_CHAR, other, 2, WORLD);
    MPI_Irecv(in, 8, MPI_CHAR, MPI_ANY_SOURCE, 2, WORLD, requests);
    MPI_Wait(requests, MPI_STATUS_IGNORE);
    MPI_Recv(in, 8, MPI_CHAR, other, 1, WORLD, MPI_STATUS_IGNORE);
}

static void persistent(void)
{
    MPI_Startall(2, pair);
    MPI_Waitall(2, pair, MPI_STATUSES_IGNORE);
}

static void late_receiver(void)
{
    if (rank == late) {
        MPI_Recv(in, LARGE, MPI_CHAR, other, 0, WORLD, MPI_STATUS_IGNORE);
        return;
    }
    MPI_Issend(out, LARGE, MPI_CHAR, other, 0, WORLD, requests);
    MPI_Wait(requests, MPI_STATUS_IGNORE);
}

static void bcast(void)
{
    MPI_Bcast(out, 8, MPI_CHAR, late, WORLD);
}

static void reduce(void)
{
    MPI_Reduce(out, in, 1, MPI_INT, MPI_SUM, 1 - late, WORLD);
}

static void iallreduce(void)
{
    MPI_Iallreduce(out, in, 1, MPI_INT, MPI_SUM, WORLD, requests);
    MPI_Wait(requests, MPI_STATUS_IGNORE);
}

static void persistent_barrier(void)
{
    MPI_Start(&barrier);
    MPI_Wait(&barrier, MPI_STATUS_IGNORE);
}

static void neighbors(void)
{
    MPI_Neighbor_allgather(out, 8, MPI_CHAR, in, 8, MPI_CHAR, ring);
}

static void fence(void)
{
    MPI_Put(out, 8, MPI_CHAR, other, 0, 8, MPI_CHAR, window);
    MPI_Win_fence(0, window);
}

static void post_and_start(void)
{
    MPI_Win_post(partner, 0, window);
    MPI_Win_start(partner, 0, window);
    MPI_Put(out, 8, MPI_CHAR, other, 0, 8, MPI_CHAR, window);
    MPI_Win_complete(window);
    MPI_Win_wait(window);
}

/* The late rank has held the lock since the step began. */
static void lock(void)
{
    if (rank != late)
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
    MPI_Put(out, 8, MPI_CHAR, 0, 0, 8, MPI_CHAR, window);
    MPI_Win_unlock(0, window);
}

/* For an MPI that serves one-sided calls only while the target is in MPI. */
static void busy_target(void)
{
    if (rank != late) {
        MPI_Win_lock(MPI_LOCK_SHARED, late, 0, window);
        MPI_Get(in, 8, MPI_CHAR, late, 0, 8, MPI_CHAR, window);
        MPI_Win_unlock(late, window);
    }
    MPI_Barrier(WORLD);
}

static void write_all(void)
{
    MPI_File_write_ordered(file, out, 8, MPI_CHAR, MPI_STATUS_IGNORE);
}

static void make_communicator(void)
{
    MPI_Comm made;
    MPI_Comm_split(WORLD, 0, rank, &made);
    MPI_Comm_free(&made);
}

static void make_window(void)
{
    MPI_Win made;
    void *base;
    MPI_Win_allocate(8, 1, MPI_INFO_NULL, WORLD, &base, &made);
    MPI_Win_free(&made);
}

static void *send_one(void *unused)
{
    MPI_Send(out, 8, MPI_CHAR, other, 0, WORLD);
    return unused;
}

/* A second thread uses the same link, with the same tag. */
static void threads(void)
{
    pthread_t helper;
    MPI_Sendrecv(out, 8, MPI_CHAR, other, 0, in, 8, MPI_CHAR, other, 0, WORLD, MPI_STATUS_IGNORE);
    if (step % 8 == 0 && pthread_create(&helper, NULL, send_one, NULL) == 0) {
        pthread_join(helper, NULL);
        MPI_Recv(in, 8, MPI_CHAR, other, 0, WORLD, MPI_STATUS_IGNORE);
    }
}

static void prepare(void (*way)(void))
{
    MPI_Group world;
    void *base;
    MPI_Cart_create(WORLD, 1, (int[]){2}, (int[]){1}, 0, &ring);
    MPI_Comm_group(WORLD, &world);
    MPI_Group_incl(world, 1, &other, &partner);
    MPI_Recv_init(in, 8, MPI_CHAR, other, 0, ring, &pair[0]);
    MPI_Send_init(out, 8, MPI_CHAR, other, 0, ring, &pair[1]);
    MPI_Barrier_init(WORLD, MPI_INFO_NULL, &barrier);
    MPI_Win_allocate(8, 1, MPI_INFO_NULL, WORLD, &base, &window);
    if (way == fence)
        MPI_Win_fence(0, window);
    if (way == write_all)
        MPI_File_open(WORLD, "data", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
}

#define ENTRY(name)                                                                                \
    {                                                                                              \
#name, name                                                                                \
    }

static void (*find(const char *name))(void)
{
    static const struct {
        const char *name;
        void (*function)(void);
    } all[] = {ENTRY(allreduce),
               ENTRY(waitall),
               ENTRY(testall),
               ENTRY(test_and_sleep),
               ENTRY(get_status),
               ENTRY(iprobe),
               ENTRY(crossed_tags),
               ENTRY(persistent),
               ENTRY(late_receiver),
               ENTRY(bcast),
               ENTRY(reduce),
               ENTRY(iallreduce),
               ENTRY(persistent_barrier),
               ENTRY(neighbors),
               ENTRY(fence),
               ENTRY(post_and_start),
               ENTRY(lock),
               ENTRY(busy_target),
               ENTRY(write_all),
               ENTRY(make_communicator),
               ENTRY(make_window),
               ENTRY(threads)};
    for (size_t i = 0; i < sizeof all / sizeof *all; i++)
        if (strcmp(all[i].name, name) == 0)
            return all[i].function;
    abort();
}

static void (*find_cause(const char *name))(double)
{
    return strcmp(name, "computing") == 0  ? computing
           : strcmp(name, "reading") == 0  ? reading
           : strcmp(name, "faulting") == 0 ? faulting
                                           : sleeping;
}

int main(int argc, char **argv)
{
    int provided;
    void (*way)(void) = find(argv[1]), (*cause)(double) = find_cause(argv[2]);
    int is_mended = argc > 3;
    MPI_Init_thread(&argc, &argv, way == threads ? MPI_THREAD_SERIALIZED : MPI_THREAD_SINGLE,
                    &provided);
    MPI_Comm_rank(WORLD, &rank);
    other = 1 - rank;
    prepare(way);
    double came[STEPS], last[STEPS], waited = 0;
    MPI_Barrier(WORLD);
    double began = now();
    for (step = 0; step < STEPS; step++) {
        late = step % 2;
        if (way == lock && is_mended)
            cause(now() + 0.003);
        if (way == lock && rank == late)
            MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
        if (is_mended ? way != lock : rank == late)
            cause(now() + (is_mended ? 0.003 : 0.006));
        common_work(now() + 0.002);
        came[step] = now();
        way();
        if (way == lock)
            MPI_Barrier(WORLD);
    }
    double took = now() - began;
    MPI_Allreduce(came, last, STEPS, MPI_DOUBLE, MPI_MAX, WORLD);
    for (int i = 0; i < STEPS; i++)
        waited += last[i] - came[i];
    MPI_Allreduce(MPI_IN_PLACE, &waited, 1, MPI_DOUBLE, MPI_SUM, WORLD);
    if (rank == 0)
        printf("%f %f\n", waited, took);
    if (way == write_all)
        MPI_File_close(&file);
    MPI_Win_free(&window);
    return MPI_Finalize();
}
