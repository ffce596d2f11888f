/* Threads that lose time in one way, or with "mended" do the same work and lose none. Each rank
 * prints the time that its threads lost, by their own clocks, and the time of its steps.
 * Usage: teams CASE [mended] */
#include <instr/instr.h>
#include <mpi.h>
#include <omp.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define SEPARATE static __attribute__((noinline))

enum { STEPS = 30, MOST_THREADS = 64 };
static const double UNIT = 0.0107; /* out of step with the samples */

static bool is_mended;
static int rank;
static double lost[MOST_THREADS];
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* Returns how long it took. */
SEPARATE double spin(double units)
{
    double start = now();
    while (now() < start + units * UNIT)
        for (volatile int i = 0; i < 2000; i++)
            continue;
    return now() - start;
}

SEPARATE void even(double units)
{
#pragma omp parallel
    spin(units / omp_get_num_threads());
}

SEPARATE void setup(void)
{
    lost[0] += spin(2) * (omp_get_max_threads() - 1);
}

SEPARATE void serial(void)
{
    if (is_mended)
        even(2);
    else
        setup();
}

SEPARATE void uneven(int busiest)
{
    double start = now(), work = 0;
#pragma omp parallel reduction(+ : work)
    work += spin(is_mended ? 1.5 : omp_get_thread_num() == busiest ? 2.5 : 0.5);
    lost[0] += (now() - start) * omp_get_max_threads() - work;
}

SEPARATE void uneven_leader(void)
{
    uneven(0);
}

SEPARATE void uneven_worker(void)
{
    uneven(1);
}

/* All run at the barrier, but for those of the thread that makes them. */
SEPARATE void tasks(void)
{
#pragma omp parallel
#pragma omp single
    for (int i = 0; i < 24; i++) {
#pragma omp task
        spin(0.125);
    }
}

/* Mended, only a moment of the work is under the lock. */
SEPARATE void critical(void)
{
#pragma omp parallel
    for (int step = 0; step < STEPS; step++) {
        spin(is_mended ? 1.5 : 0.1);
        double start = now();
#pragma omp critical
        {
            lost[omp_get_thread_num()] += now() - start;
            spin(is_mended ? 0 : 1.4);
        }
    }
}

SEPARATE void *update(void *waited)
{
    for (int step = 0; step < STEPS; step++) {
        spin(is_mended ? 1.5 : 0.1);
        double start = now();
        pthread_mutex_lock(&mutex);
        *(double *)waited += now() - start;
        spin(is_mended ? 0 : 1.4);
        pthread_mutex_unlock(&mutex);
    }
    return NULL;
}

SEPARATE void pthreads(void)
{
    pthread_t other;
    pthread_create(&other, NULL, update, &lost[1]);
    update(&lost[0]);
    pthread_join(other, NULL);
}

SEPARATE void often(void)
{
    even(4.5);
}

SEPARATE void seldom(void)
{
    even(1.5);
}

SEPARATE void callers(void)
{
    often();
    seldom();
}

SEPARATE void regions(void)
{
    instr_region_begin("setup");
    setup();
    instr_region_end("setup");
    instr_region_begin("solve");
    even(4);
    instr_region_end("solve");
}

SEPARATE void refine(void)
{
    for (double end = now() + 2 * UNIT; now() < end;)
        for (volatile int i = 0; i < 2000; i++)
            continue;
}

/* Only a worker of rank 1 has more to do, while its leader waits at the barrier. */
SEPARATE void late_team(void)
{
#pragma omp parallel
    if (rank == 1 && omp_get_thread_num() == 1)
        refine();
    else
        spin(0.05);
}

/* Sleeps between its tests, so that two teams fit on two cores. */
static void meet(void)
{
    MPI_Request request;
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    for (int done = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE), !done;)
        nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
        int steps;
    } cases[] = {{"serial", serial, STEPS},
                 {"uneven_leader", uneven_leader, STEPS},
                 {"uneven_worker", uneven_worker, STEPS},
                 {"tasks", tasks, STEPS},
                 {"critical", critical, 1},
                 {"pthreads", pthreads, 1},
                 {"callers", callers, STEPS},
                 {"regions", regions, STEPS},
                 {"late_team", late_team, STEPS}};
    size_t chosen = 0;
    while (strcmp(cases[chosen].name, argv[1]) != 0)
        if (++chosen == sizeof cases / sizeof *cases)
            return EXIT_FAILURE;
    is_mended = argc > 2;
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    double start = now(), sum = 0;
    for (int step = 0; step < cases[chosen].steps; step++) {
        cases[chosen].run();
        if (chosen < 3)
            even(1);
        meet();
    }
    for (int i = 0; i < MOST_THREADS; i++)
        sum += lost[i];
    printf("%f %f\n", sum, now() - start);
    return MPI_Finalize();
}
