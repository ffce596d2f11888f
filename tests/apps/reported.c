/* A little of everything that a report shows, in known amounts. Tests find lines by their comments.
 * Usage: reported SHARED_MS SERIAL_MS STEPS [REGION...]
 * `shared_work` divides its CPU time among the ranks; `serial_work` is repeated on each. */
#include <instr/instr.h>
#include <mpi.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { PAGES = 2000, HALO = 1000 };

static double cpu_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

/* Each has its own constant, or the compiler would make one function of them. */
#define BURNER(name, step)                                                                         \
    __attribute__((noinline)) void name(double ms)                                                 \
    {                                                                                              \
        volatile double sum = 0;                                                                   \
        for (double end = cpu_ms() + ms; cpu_ms() < end;)                                          \
            for (int i = 0; i < 200000; i++)                                                       \
                sum += step;                                                                       \
    }

BURNER(shared_work, 1) /* shared */
BURNER(serial_work, 2)
BURNER(helper_work, 3)

__attribute__((noinline)) void touch_pages(void)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *memory =
        mmap(NULL, PAGES * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(memory, PAGES * page, MADV_NOHUGEPAGE);
    for (size_t i = 0; i < PAGES; i++)
        ((volatile char *)memory)[i * page] = 1;
}

static void *help(void *unused)
{
    helper_work(40);
    return unused;
}

__attribute__((noinline)) void solve(double shared_ms, double serial_ms)
{
    instr_region_begin("solve");
    instr_region_begin("shared");
    shared_work(shared_ms);
    instr_region_end("shared");
    serial_work(serial_ms);
    instr_region_end("solve");
}

__attribute__((noinline)) void exchange(int steps, int rank, int ranks)
{
    static char out[HALO], in[HALO];
    for (int step = 0; step < steps; step++) {
        MPI_Request request;
        MPI_Irecv(in, HALO, MPI_CHAR, (rank + ranks - 1) % ranks, 0, MPI_COMM_WORLD, &request);
        MPI_Send(out, HALO, MPI_CHAR, (rank + 1) % ranks, 0, MPI_COMM_WORLD); /* halo */
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
}

int main(int argc, char **argv)
{
    int rank, ranks, provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    pthread_t helper;
    pthread_create(&helper, NULL, help, NULL);
    solve(strtod(argv[1], NULL) / ranks, strtod(argv[2], NULL));
    pthread_join(helper, NULL);
    exchange((int)strtol(argv[3], NULL, 10), rank, ranks);

    instr_region_begin("touch");
    touch_pages();
    instr_region_end("misspelt");
    instr_region_end("touch");

    MPI_Comm copy;
    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
    MPI_Comm_set_name(copy, argc > 4 ? argv[4] : "copy");
    MPI_Barrier(copy);
    for (int i = 4; i < argc; i++) {
        instr_region_begin(argv[i]);
        instr_region_end(argv[i]);
    }
    MPI_Finalize();
    return 0;
}
