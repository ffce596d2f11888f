/* Causes known numbers of events. The argument picks the scenario. */
#include "watched.h"

#include <dirent.h>
#include <fcntl.h>
#include <instr/instr.h>
#include <linux/perf_event.h>
#include <mpi.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static sem_t done;

static void write_watched(intptr_t times)
{
    while (times-- > 0)
        WATCHED = WATCHED + 1;
}

static void fault(size_t pages)
{
    size_t page = (size_t)getpagesize();
    volatile char *memory =
        mmap(NULL, pages * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise((void *)memory, pages * page, MADV_NOHUGEPAGE);
    for (size_t i = 0; i < pages; i++)
        memory[i * page] = 1;
}

static void *write_and_end(void *times)
{
    write_watched((intptr_t)times);
    return NULL;
}

static void *write_and_stay(void *times)
{
    write_watched((intptr_t)times);
    sem_post(&done);
    for (;;)
        pause();
}

static void run_thread(intptr_t writes)
{
    pthread_t thread;
    pthread_create(&thread, NULL, write_and_end, (void *)writes);
    pthread_join(thread, NULL);
}

static void leave_thread(intptr_t writes)
{
    pthread_t thread;
    pthread_create(&thread, NULL, write_and_stay, (void *)writes);
    sem_wait(&done);
}

static void everything(void)
{
    leave_thread(300);
    run_thread(40);
    for (int pass = 0; pass < 2; pass++) {
        instr_region_begin("outer");
        write_watched(10);
        instr_region_begin("inner");
        write_watched(25);
        fault(2000);
        instr_region_end("inner");
        instr_region_end("outer");
    }
    MPI_Pcontrol(2);
    MPI_Pcontrol(0);
    write_watched(1000);
    run_thread(1000);
    MPI_Pcontrol(1);
    instr_region_begin("sleeps");
    for (int i = 0; i < 200; i++)
        usleep(100);
    instr_region_end("sleeps");
    write_watched(5);
}

/* Of 9,000 writes, 3,000 are on CPU 0, whose share of each round changes. */
static void hop(void)
{
    for (int turn = 0; turn < 20; turn++) {
        cpu_set_t cpus;
        CPU_ZERO(&cpus);
        CPU_SET(turn % 2, &cpus);
        sched_setaffinity(0, sizeof cpus, &cpus);
        write_watched(turn % 2 ? 600 : turn < 10 ? 500 : 100);
        MPI_Pcontrol(2);
    }
}

static int open_descriptors(void)
{
    int count = 0;
    DIR *folder = opendir("/proc/self/fd");
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

static void short_threads(void)
{
    run_thread(2);
    int before = open_descriptors();
    for (int i = 1; i < 500; i++)
        run_thread(2);
    printf("%d more descriptors\n", open_descriptors() - before);
}

static void *compute(void *unused)
{
    for (volatile int i = 0; i < 500000; i++)
        ;
    return unused;
}

static void tasks(void)
{
    for (int i = 0; i < 500; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, compute, NULL);
        pthread_join(thread, NULL);
    }
}

static void crowd(void)
{
    for (int i = 0; i < 100; i++)
        leave_thread(1);
    int opened = 0;
    while (opened < 20 && open("/dev/null", O_RDONLY) >= 0)
        opened++;
    printf("opened %d files\n", opened);
}

static void close_high_descriptors(void)
{
    write_watched(10);
    MPI_Pcontrol(2);
    for (int descriptor = 100; descriptor < 1024; descriptor++)
        close(descriptor);
    write_watched(10);
}

static void plain(void)
{
    write_watched(100);
    for (int64_t start = instr_virtual_us(); instr_virtual_us() - start < 100000;)
        for (volatile int i = 0; i < 100000; i++)
            ;
}

static void spin_on(int cpu, int64_t us)
{
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    CPU_SET(cpu, &cpus);
    sched_setaffinity(0, sizeof cpus, &cpus);
    for (int64_t start = instr_virtual_us(); instr_virtual_us() - start < us;)
        ;
}

/* Under fake_pmu.c, the event has a counter for the first 100 writes and never again. */
static void starve(void)
{
    spin_on(0, 200000);
    write_watched(100);
    spin_on(1, 0);
    MPI_Pcontrol(2);
    spin_on(1, 700000);
    write_watched(1000);
}

/* After 100 writes and `us` of CPU time it counts for itself, as PAPI would or through libinstr. */
static void count_own(int64_t us, bool with_libinstr)
{
    spin_on(0, us);
    write_watched(100);
    struct perf_event_attr attr = {.size = sizeof attr, .exclude_kernel = 1};
    instr_set *set = NULL;
    if (!with_libinstr)
        syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
    else if (instr_set_create(&set, NULL) == 0 && instr_set_add(set, "cycles") == 0)
        instr_set_start(set);
    instr_region_begin("after");
    write_watched(1000);
    run_thread(1000);
    spin_on(0, 300000);
    instr_region_end("after");
}

static void count_own_late(void)
{
    count_own(200000, true);
}

static void count_own_at_once(void)
{
    count_own(0, false);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {{"everything", everything},
                     {"hop", hop},
                     {"short", short_threads},
                     {"crowd", crowd},
                     {"close", close_high_descriptors},
                     {"plain", plain},
                     {"starve", starve},
                     {"own-late", count_own_late},
                     {"own-at-once", count_own_at_once},
                     {"tasks", tasks}};
    if (mmap((void *)&WATCHED, 1, PROT_READ | PROT_WRITE,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE | MAP_POPULATE, -1, 0) == MAP_FAILED)
        return 1;
    sem_init(&done, 0, 0);
    MPI_Init(&argc, &argv);
    for (size_t i = 0; i < sizeof scenarios / sizeof *scenarios; i++)
        if (strcmp(argv[1], scenarios[i].name) == 0)
            scenarios[i].run();
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
