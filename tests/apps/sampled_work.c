/* Work whose profile is known. Usage: sampled_work SCENARIO */
#include "../unwind/odd_frames.h"
#include "sampled.h"

#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <unistd.h>

BURNER(twice_as_long)
BURNER(half_as_long)
BURNER(while_paused)
BURNER(on_early_thread)
BURNER(on_late_thread)
BURNER(between_system_calls)

static void two_to_one(void)
{
    for (int i = 0; i < 3; i++) {
        twice_as_long(0.2);
        half_as_long(0.1);
    }
}

__attribute__((noinline)) void touch_pages(char *pages, long count, long size)
{
    for (long i = 0; i < count; i++)
        ((volatile char *)pages)[i * size] = 1;
}

static void page_faults(void)
{
    long size = sysconf(_SC_PAGESIZE), count = 5000;
    char *pages =
        mmap(NULL, count * size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(pages, count * size, MADV_NOHUGEPAGE);
    twice_as_long(0.1);
    touch_pages(pages, count, size);
}

static void system_calls(void)
{
    static char buffer[1 << 20];
    int zero = open("/dev/zero", O_RDONLY);
    for (int i = 0; i < 10; i++) {
        for (double end = thread_seconds() + 0.04; thread_seconds() < end;)
            REQUIRE(read(zero, buffer, sizeof buffer) > 0);
        between_system_calls(0.02);
        usleep(30000);
    }
}

static pthread_t early;
static sem_t started, go;

static void *run_early(void *unused)
{
    sem_post(&started);
    sem_wait(&go);
    on_early_thread(0.2);
    return unused;
}

static void *run_late(void *unused)
{
    on_late_thread(0.1);
    return unused;
}

static void start_early_thread(void)
{
    sem_init(&started, 0, 0);
    sem_init(&go, 0, 0);
    pthread_create(&early, NULL, run_early, NULL);
    sem_wait(&started);
}

static void threads(void)
{
    pthread_t late;
    pthread_create(&late, NULL, run_late, NULL);
    sem_post(&go);
    pthread_join(early, NULL);
    pthread_join(late, NULL);
}

#ifndef WITHOUT_MPI
static void pause_and_wait(void)
{
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Pcontrol(0);
    while_paused(0.2);
    MPI_Pcontrol(1);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0)
        twice_as_long(0.3);
    MPI_Bcast(&rank, 1, MPI_INT, 0, MPI_COMM_WORLD);
}

static void short_spells(void)
{
    for (int i = 0; i < 100; i++) {
        MPI_Pcontrol(0);
        while_paused(0.0013);
        MPI_Pcontrol(1);
        half_as_long(0.003);
    }
}
#endif

#ifdef ODD_BODY
__attribute__((noinline)) void under_odd_frame(void)
{
    burn(0.05);
}

static void odd_frames(void)
{
    undescribed(under_odd_frame);
    frame_too_small(under_odd_frame);
    frame_far_away(under_odd_frame);
    frame_in_circles(under_odd_frame);
    /* A copy of the leaf stands for generated code. */
    void (*copy)(long) =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(copy, undescribed_leaf, 32);
    __builtin___clear_cache((char *)copy, (char *)copy + 32);
    for (double end = thread_seconds() + 0.1; thread_seconds() < end;) {
        undescribed_leaf(1000000);
        copy(1000000);
    }
}
#endif

/* Each of the 2^depth ways down is a call path of its own. */
__attribute__((noinline)) void branch_out(int depth, long way)
{
    if (depth == 0) {
        for (int i = 0; i < 50000; i++)
            __asm__ volatile("");
    } else if (way % 2) {
        branch_out(depth - 1, way / 2);
        __asm__ volatile("nop");
    } else {
        branch_out(depth - 1, way / 2);
        __asm__ volatile("nop; nop");
    }
}

static void endless_paths(void)
{
    for (double end = thread_seconds() + 1; thread_seconds() < end;)
        branch_out(50, random() << 20 ^ random());
}

static void busy_and_dozing(void)
{
    twice_as_long(0.6);
    for (int i = 0; i < 100; i++) {
        half_as_long(0.002);
        nanosleep(&(struct timespec){0, 6000000}, NULL);
    }
    twice_as_long(0.6);
}

/* Work that is counted in steps, as samples use up the thread's time too. */
__attribute__((noinline)) void at_the_bottom(int depth)
{
    if (depth)
        at_the_bottom(depth - 1);
    for (int i = 0; !depth && i < 200000000; i++)
        __asm__ volatile("");
    __asm__ volatile("" ::: "memory");
}

static void deep_recursion(void)
{
    at_the_bottom(19000);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"two-to-one", two_to_one},
        {"page-faults", page_faults},
        {"system-calls", system_calls},
        {"threads", threads, start_early_thread},
        {"endless-paths", endless_paths},
        {"deep-recursion", deep_recursion},
        {"busy-and-dozing", busy_and_dozing},
#ifndef WITHOUT_MPI
        {"pause-and-wait", pause_and_wait},
        {"short-spells", short_spells},
#endif
#ifdef ODD_BODY
        {"odd-frames", odd_frames},
#endif
        {NULL},
    };
    return play(scenarios, argc > 1 ? argv[1] : "");
}
