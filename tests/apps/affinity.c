/* Prints a line for each rank: its number, and the CPUs of its main thread, of a thread started
 * before MPI_Init, and of one that had bound itself to the last CPU. Each rank then sends the next
 * 1,000 bytes. */
#include <mpi.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <unistd.h>

static void *idle(void *unused)
{
    for (;;)
        pause();
    return unused;
}

static void print_cpus(pthread_t thread)
{
    cpu_set_t cpus;
    pthread_getaffinity_np(thread, sizeof cpus, &cpus);
    for (int cpu = 0, count = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &cpus))
            printf("%c%d", count++ ? ',' : ' ', cpu);
}

static void bind_to_last(pthread_t thread)
{
    cpu_set_t cpus;
    sched_getaffinity(0, sizeof cpus, &cpus);
    for (int cpu = 0; CPU_COUNT(&cpus) > 1; cpu++)
        CPU_CLR(cpu, &cpus);
    pthread_setaffinity_np(thread, sizeof cpus, &cpus);
}

int main(int argc, char **argv)
{
    pthread_t early, bound;
    pthread_create(&early, NULL, idle, NULL);
    pthread_create(&bound, NULL, idle, NULL);
    bind_to_last(bound);

    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    static char line[1 << 16], sent[1000], received[1000];
    setvbuf(stdout, line, _IOLBF, sizeof line);
    printf("%d", rank);
    print_cpus(pthread_self());
    print_cpus(early);
    print_cpus(bound);
    putchar('\n');
    MPI_Sendrecv(sent, sizeof sent, MPI_CHAR, (rank + 1) % ranks, 0, received, sizeof received,
                 MPI_CHAR, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return MPI_Finalize();
}
