/* Makes 100 barriers, and then ends as its argument says. */
#include "sampled.h"

#include <pthread.h>
#include <signal.h>
#include <unistd.h>

static int rank;

static void exit_on_signal(int signal_number)
{
    exit(signal_number);
}

static void finalize_at_exit(void)
{
    MPI_Finalize();
}

static void *outlive_main(void *unused)
{
    usleep(50000);
    return unused;
}

static void announce(void)
{
    MPI_Pcontrol(2);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0)
        puts("ready");
    fflush(stdout);
}

static void work_for(double seconds)
{
    for (int going = 1; going;) {
        burn(0.001);
        going = (seconds -= 0.001) > 0;
        MPI_Bcast(&going, 1, MPI_INT, 0, MPI_COMM_WORLD);
    }
}

static void end_last_rank(const char *how)
{
    if (!strcmp(how, "abort"))
        MPI_Abort(MPI_COMM_WORLD, 7);
    if (!strcmp(how, "exit"))
        exit(5);
    if (!strcmp(how, "handler")) {
        signal(SIGTERM, exit_on_signal);
        raise(SIGTERM);
    }
    raise(!strcmp(how, "segv") ? SIGSEGV : SIGKILL);
}

int main(int argc, char **argv)
{
    const char *how = argv[1];
    int ranks;
    if (!strcmp(how, "atexit"))
        atexit(finalize_at_exit);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    for (int i = 0; i < 100; i++)
        MPI_Barrier(MPI_COMM_WORLD);
    if (!strcmp(how, "atexit"))
        return 0;
    if (!strcmp(how, "finish") || !strcmp(how, "work")) {
        if (!strcmp(how, "work")) {
            announce();
            work_for(strtod(argv[2], NULL));
        }
        MPI_Finalize();
        if (rank == 0)
            puts("done");
        return 0;
    }
    if (!strcmp(how, "pthread_exit")) {
        pthread_t thread;
        MPI_Finalize();
        pthread_create(&thread, NULL, outlive_main, NULL);
        pthread_exit(NULL);
    }
    usleep(argc > 2 ? (useconds_t)(1e6 * strtod(argv[2], NULL)) : 0);
    if (rank == ranks - 1)
        end_last_rank(how);
    MPI_Recv(NULL, 0, MPI_INT, ranks - 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return 1;
}
