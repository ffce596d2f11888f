/* own_losses MODE [mended]: each rank loses time by itself in the function of that name. Rank 0
 * prints the time of all ranks in it, and the time of the steps. */
#include "planted/planted.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#define APART __attribute__((noinline)) static void

enum { STEPS = 50, FILE_BYTES = 1 << 20, SCRATCH_BYTES = 40 << 20, KEPT_BYTES = 4 << 20 };

static char name[32], data[FILE_BYTES];
static int file, mended;

static void require(long result)
{
    if (result < 0)
        abort();
}

/* Repeats a statement for 20 ms, however fast the disk is. */
#define FOR_A_WHILE                                                                                \
    for (double until = seconds_on(CLOCK_MONOTONIC) + 0.02; seconds_on(CLOCK_MONOTONIC) < until;)

APART small_writes(void)
{
    FOR_A_WHILE
    for (int at = 0; at < FILE_BYTES / 8; at += 64)
        require(pwrite(file, data + at, 64, at));
}

APART one_writer(void)
{
    FOR_A_WHILE
    require(pwrite(file, data, FILE_BYTES, 0));
}

APART syncs(void)
{
    FOR_A_WHILE
    for (int i = 0; i < 10; i++) {
        require(pwrite(file, data, 1, 0));
        require(fsync(file));
    }
}

APART opens(void)
{
    FOR_A_WHILE
    for (int i = 0; i < 100; i++)
        require(close(open(name, O_RDONLY)));
}

APART text(void)
{
    FILE *stream = fopen(name, "r+");
    require(stream ? 0 : -1);
    FOR_A_WHILE
    for (int i = 0; i < 1000; i++)
        fprintf(stream, "%.17g\n", i / 7.0);
    fclose(stream);
}

APART naps(void)
{
    usleep(20000);
}

static void touch(volatile char *memory, size_t bytes)
{
    require(memory ? 0 : -1);
    for (size_t at = 0; at < bytes; at += 4096)
        memory[at] = 1;
}

APART scratch(void)
{
    char *memory = malloc(SCRATCH_BYTES);
    touch(memory, SCRATCH_BYTES);
    free(memory);
}

APART remaps(void)
{
    void *memory = mmap(NULL, SCRATCH_BYTES / 4, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    touch(memory, SCRATCH_BYTES / 4);
    munmap(memory, SCRATCH_BYTES / 4);
}

/* Neither this nor the next is a loss. */
APART first_use(void)
{
    static char *kept[STEPS], **next = kept;
    touch(*next++ = malloc(KEPT_BYTES), KEPT_BYTES);
    for (int i = 0; next == kept + STEPS && i < STEPS; i++)
        free(kept[i]);
}

static void *work_for_another(void *unused)
{
    extra_work(20);
    return unused;
}

APART delegates(void)
{
    pthread_t worker;
    pthread_create(&worker, NULL, work_for_another, NULL);
    pthread_join(worker, NULL);
}

int main(int argc, char **argv)
{
#define MODE(function)                                                                             \
    {                                                                                              \
#function, function                                                                        \
    }
    static const struct {
        const char *name;
        void (*run)(void);
    } modes[] = {MODE(small_writes), MODE(one_writer), MODE(syncs),   MODE(opens),
                 MODE(text),         MODE(naps),       MODE(scratch), MODE(remaps),
                 MODE(first_use),    MODE(delegates)};
    begin(&argc, &argv);
    void (*mode)(void) = NULL;
    for (size_t i = 0; argc > 1 && i < sizeof modes / sizeof *modes; i++)
        mode = strcmp(argv[1], modes[i].name) == 0 ? modes[i].run : mode;
    mended = argc > 2;
    snprintf(name, sizeof name, "data.%d", rank);
    require(mode ? file = open(name, O_RDWR | O_CREAT, 0600) : -1);
    double start = MPI_Wtime(), own = 0, all;
    for (int step = 0; step < STEPS; step++) {
        common_work(mode == first_use ? 4 : 8);
        own -= MPI_Wtime();
        if (mended)
            require(pwrite(file, data, FILE_BYTES / 8, 0));
        else if (mode != one_writer || rank == 0)
            mode();
        own += MPI_Wtime();
        MPI_Barrier(MPI_COMM_WORLD);
    }
    MPI_Reduce(&own, &all, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 0)
        printf("%f %f\n", all, MPI_Wtime() - start);
    return MPI_Finalize();
}
