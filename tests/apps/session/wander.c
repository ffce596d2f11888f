/* Ever new call paths: a day's variety in seconds.
 * Usage: wander THREADS SECONDS. Prints the resident kilobytes after a tenth of the time, and at
 * the end. */
#include "sampled.h"

#include <pthread.h>
#include <unistd.h>

enum { DEPTH = 24, MOST_THREADS = 16 };

static void descend(unsigned turns, int depth);

#define TURN(name)                                                                                 \
    static __attribute__((noinline)) void name(unsigned turns, int depth)                          \
    {                                                                                              \
        descend(turns, depth);                                                                     \
        __asm__ volatile("" : : "r"(__LINE__));                                                    \
    }
TURN(left)
TURN(right)

static inline __attribute__((always_inline)) void descend(unsigned turns, int depth)
{
    if (depth > 0)
        return (turns & 1 ? left : right)(turns >> 1, depth - 1);
    for (int i = 0; i < 5000; i++)
        __asm__ volatile("");
}

static double seconds;
static pthread_barrier_t pause_point;

static long resident_kilobytes(void)
{
    long size = 0, resident = 0;
    FILE *file = fopen("/proc/self/statm", "r");
    REQUIRE(fscanf(file, "%ld %ld", &size, &resident) == 2);
    fclose(file);
    return resident * (getpagesize() / 1024);
}

static void *wander(void *is_main)
{
    unsigned seed = (unsigned)(size_t)&seed;
    long calls = 0;
    for (int part = 0; part < 2; part++) {
        for (double end = part ? seconds : seconds / 10; thread_seconds() < end; calls++) {
            for (int i = 0; i < 50; i++)
                descend(rand_r(&seed), DEPTH);
            if (is_main)
                MPI_Barrier(MPI_COMM_WORLD);
        }
        pthread_barrier_wait(&pause_point);
        if (is_main) {
            MPI_Pcontrol(2);
            printf("%ld ", resident_kilobytes());
        }
        pthread_barrier_wait(&pause_point);
    }
    if (is_main)
        printf("%ld\n", calls);
    return NULL;
}

int main(int argc, char **argv)
{
    int provided, count = (int)strtol(argv[1], NULL, 10);
    pthread_t threads[MOST_THREADS] = {0};
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    seconds = strtod(argv[2], NULL);
    pthread_barrier_init(&pause_point, NULL, count);
    for (int i = 1; i < count; i++)
        pthread_create(&threads[i], NULL, wander, NULL);
    wander(&count);
    for (int i = 1; i < count; i++)
        pthread_join(threads[i], NULL);
    return MPI_Finalize();
}
