/* Ordinary things that are awkward for a measurement. With -DLIBRARY, what the program loads. */
#include "sampled.h"

#include <dlfcn.h>
#include <fenv.h>
#include <limits.h>
#include <pthread.h>
#include <unistd.h>

static void run_thread(void *(*routine)(void *), const pthread_attr_t *attributes)
{
    pthread_t thread;
    REQUIRE(pthread_create(&thread, attributes, routine, NULL) == 0);
    pthread_join(thread, NULL);
}

#ifdef LIBRARY

static void *return_at_once(void *unused)
{
    return unused;
}

/* The loader's lock is held meanwhile. */
static __attribute__((constructor)) void wait_for_a_thread(void)
{
    run_thread(return_at_once, NULL);
}

#else

#include <instr/instr.h>

static void *fill_stack_and_work(void *unused)
{
    volatile char used[PTHREAD_STACK_MIN - 8192];
    used[0] = 1;
    for (size_t i = 1; i < sizeof used; i++)
        used[i] = 1;
    burn(0.1);
    return used[0] ? unused : NULL;
}

static void small_stack(void)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN);
    thread_seconds(); /* binds the call, which takes a large frame */
    run_thread(fill_stack_and_work, &attributes);
    pthread_attr_destroy(&attributes);
}

static void thread_in_constructor(void)
{
    REQUIRE(dlopen(getenv("LIBRARY"), RTLD_NOW));
}

static void end_during_sync(void)
{
    while (access("syncing", F_OK) != 0)
        usleep(1000);
    MPI_Barrier(MPI_COMM_WORLD);
}

static void name_regions(int length)
{
    char name[4000];
    for (int i = 0; i < 250; i++) {
        snprintf(name, sizeof name, "%0*d", length, i);
        instr_region_begin(name);
        instr_region_end(name);
    }
}

static void *name_short_regions(void *unused)
{
    name_regions(3);
    return unused;
}

static void *name_middling_regions(void *unused)
{
    name_regions(30);
    run_thread(name_short_regions, NULL);
    return unused;
}

static void *name_long_regions(void *unused)
{
    name_regions(300);
    run_thread(name_middling_regions, NULL);
    return unused;
}

/* A thread stops adding names at its first that has no room, so it takes several to fill up. */
static void many_names(void)
{
    name_regions(3900);
    run_thread(name_long_regions, NULL);
    void (*enter)(long) = dlsym(dlopen(getenv("LIBRARY"), RTLD_NOW), "enter_library");
    enter(100000);
}

static void run_between_regions(const char *command)
{
    name_regions(3);
    MPI_Pcontrol(2);
    REQUIRE(system(command) == 0);
    name_regions(3);
}

static void remove_results(void)
{
    run_between_regions("rm -r instr-results");
}

static void move_results(void)
{
    run_between_regions("mv instr-results elsewhere");
}

static void remove_journal(void)
{
    run_between_regions("rm instr-results/*/*.journal");
}

/* Each flush writes every region's row again. Prints the size of the journal. */
static void repeat_rows(void)
{
    for (int i = 0; i < 400; i++) {
        name_regions(3);
        MPI_Pcontrol(2);
    }
    REQUIRE(system("cat instr-results/*/*.journal | wc -c") == 0);
}

/* As gfortran's -ffpe-trap does. Most arm64 CPUs cannot. */
static void trap_arithmetic(void)
{
    feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW | FE_UNDERFLOW);
}

static void work_and_flush(void)
{
    instr_region_begin("work");
    burn(0.05);
    MPI_Barrier(MPI_COMM_WORLD);
    instr_region_end("work");
    MPI_Pcontrol(2);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"small-stack", small_stack},
        {"constructor", thread_in_constructor},
        {"sync", end_during_sync},
        {"names", many_names},
        {"remove", remove_results},
        {"move", move_results},
        {"traps", work_and_flush, trap_arithmetic},
        {"repeat", repeat_rows},
        {"remove-journal", remove_journal},
        {NULL},
    };
    REQUIRE(argc == 2);
    return play(scenarios, argv[1]);
}

#endif
