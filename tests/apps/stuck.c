/* Hangs in the way that its argument names. Tests find the lines by their comments. */
#include <mpi.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

static int rank, ranks, in, out;
static volatile double progress;

static __attribute__((noinline)) void never_converges(void)
{
    while (progress >= 0)
        progress += 1;
}

static __attribute__((noinline)) void prepare(void)
{
    for (long i = 0; i < 30000000; i++)
        progress += 1;
}

/* Ranks 0 and 1 both receive first; any others wait for them in a barrier. */
static void cycle(void)
{
    if (rank < 2)
        MPI_Recv(&in, 1, MPI_INT, 1 - rank, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE); /* cycle */
    MPI_Barrier(MPI_COMM_WORLD);
}

static void sends(void)
{
    MPI_Ssend(&out, 1, MPI_INT, (rank + 1) % ranks, 3, MPI_COMM_WORLD); /* sends */
    MPI_Recv(&in, 1, MPI_INT, (rank + ranks - 1) % ranks, 3, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

/* The tags do not agree. */
static void requests(void)
{
    MPI_Request pair[2];
    MPI_Status statuses[2];
    MPI_Irecv(&in, 1, MPI_INT, 1 - rank, 5, MPI_COMM_WORLD, &pair[0]); /* posted */
    MPI_Isend(&out, 1, MPI_INT, 1 - rank, 6, MPI_COMM_WORLD, &pair[1]);
    MPI_Waitall(2, pair, statuses); /* requests */
}

/* The last rank never reaches the reduction of the communicator that leaves out rank 0. */
static void absent(void)
{
    MPI_Comm solvers;
    MPI_Comm_split(MPI_COMM_WORLD, rank > 0, rank, &solvers);
    MPI_Comm_set_name(solvers, rank > 0 ? "solvers" : "alone");
    if (rank == ranks - 1)
        never_converges();
    MPI_Allreduce(&out, &in, 1, MPI_INT, MPI_SUM, solvers); /* absent */
    MPI_Barrier(MPI_COMM_WORLD);
}

static void asleep(void)
{
    MPI_Request request;
    if (rank == 1) {
        prepare();
        sleep(600);
    }
    MPI_Ibarrier(MPI_COMM_WORLD, &request); /* asleep */
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void disorder(void)
{
    if (rank == 0)
        MPI_Barrier(MPI_COMM_WORLD);
    MPI_Allreduce(&out, &in, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
}

static void anyone(void)
{
    MPI_Recv(&in, 1, MPI_INT, MPI_ANY_SOURCE, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void *listen_for_ever(void *unused)
{
    anyone();
    return unused;
}

/* No hang: each rank works, while a thread of it waits for orders. */
static void listeners(void)
{
    pthread_t listener;
    pthread_create(&listener, NULL, listen_for_ever, NULL);
    never_converges();
}

/* No hang: the ranks take turns to be slow, for ever. */
static void healthy(void)
{
    for (int step = 0; progress >= 0; step++) {
        if (step % ranks == rank)
            usleep(20000);
        MPI_Barrier(MPI_COMM_WORLD);
    }
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } ways[] = {{"cycle", cycle},   {"sends", sends},         {"requests", requests},
                {"absent", absent}, {"asleep", asleep},       {"disorder", disorder},
                {"anyone", anyone}, {"listeners", listeners}, {"healthy", healthy}};
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    for (size_t i = 0; i < sizeof ways / sizeof *ways; i++)
        if (strcmp(argv[1], ways[i].name) == 0)
            ways[i].run();
    MPI_Finalize();
    return 0;
}
