/* Regions with known answers, with or without MPI. */
#include "sampled.h"

#include <instr/instr.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static void touch_pages(size_t count)
{
    size_t page = getpagesize();
    volatile char *pages =
        mmap(NULL, count * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise((void *)pages, count * page, MADV_NOHUGEPAGE);
    for (size_t i = 0; i < count; i++)
        pages[i * page] = 1;
}

static void nested(void)
{
    double start = now();
    instr_region_begin("outer");
    for (int i = 0; i < 10; i++) {
        char name[16];
        snprintf(name, sizeof name, i % 2 ? "odd" : "even");
        instr_region_begin(name);
        i % 2 ? usleep(20000) : (touch_pages(1000), 0);
        REQUIRE(instr_region_end(name) == 0);
    }
    REQUIRE(instr_region_end("outer") == 0);
    printf("%f\n", now() - start);
}

static void mismatched(void)
{
    REQUIRE(instr_region_end("stray") == INSTR_ESTATE);
    instr_region_begin("a");
    instr_region_begin("b");
    REQUIRE(instr_region_end("a") == INSTR_ESTATE);
    REQUIRE(strstr(instr_last_error(), "'b'"));
    instr_region_begin("c");
    REQUIRE(instr_region_end("c") == 0);
}

static void *in_thread(void *unused)
{
    instr_region_begin("worker");
    instr_region_end("worker");
    instr_region_begin("left open");
    return unused;
}

static void threads(void)
{
    instr_region_begin("main");
    for (int i = 0; i < 20; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, in_thread, NULL);
        pthread_join(thread, NULL);
    }
    instr_region_end("main");
}

static void countless(void)
{
    for (int i = 0; i < 20000; i++) {
        char name[32];
        snprintf(name, sizeof name, "step %d", i);
        instr_region_begin(name);
        REQUIRE(instr_region_end(name) == 0);
    }
}

static void deep(void)
{
    for (int i = 0; i < 1000; i++)
        instr_region_begin("again");
    for (int i = 0; i < 1000; i++)
        REQUIRE(instr_region_end("again") == 0);
}

static void begin_early(void)
{
    instr_region_begin("early");
}

static void end_early(void)
{
    REQUIRE(instr_region_end("early") == 0);
}

static void killed_inside(void)
{
    instr_region_begin("endless");
    usleep(400000);
    raise(SIGKILL);
}

static void main_thread_leaves(void)
{
    pthread_exit(NULL);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"nested", nested},
        {"mismatched", mismatched},
        {"threads", threads},
        {"countless", countless},
        {"deep", deep},
        {"early", end_early, begin_early, deep},
        {"killed", killed_inside},
        {"pthread_exit", main_thread_leaves},
        {NULL},
    };
    REQUIRE(argc == 2);
    return play(scenarios, argv[1]);
}
