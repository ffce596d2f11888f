/* Five kinds of time, each in a function that times itself.
 * Usage: phases ROUNDS MILLISECONDS [worker] */
#include "sampled.h"

#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <unistd.h>

#define PHASE __attribute__((noinline)) void

enum { IDLE_HELPERS = 4, BLOCK = 1 << 20 };

static int rounds;
static double length;
static pthread_mutex_t contended = PTHREAD_MUTEX_INITIALIZER;
static sem_t asked, taken, never;

static void nap(double seconds)
{
    struct timespec time = {(time_t)seconds, (long)(1e9 * (seconds - (double)(time_t)seconds))};
    REQUIRE(nanosleep(&time, NULL) == 0);
}

PHASE computing(double end)
{
    while (wall_seconds() < end)
        for (int i = 0; i < 20000; i++)
            __asm__ volatile("");
}

/* Its frame is addressed by a frame pointer, and holds what earlier calls have left there. */
PHASE sleeping(double end)
{
    char room[rounds + 2000];
    __asm__ volatile("" : : "r"(room));
    nap(end > wall_seconds() ? end - wall_seconds() : 0);
    __asm__ volatile("" : : "r"(room));
}

PHASE reading(double end)
{
    static char block[BLOCK];
    int fd = open("/dev/zero", O_RDONLY);
    while (wall_seconds() < end)
        REQUIRE(read(fd, block, sizeof block) == sizeof block);
    close(fd);
}

PHASE faulting(double end)
{
    while (wall_seconds() < end) {
        volatile char *pages =
            mmap(NULL, BLOCK, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        for (int i = 0; i < BLOCK; i += 4096)
            pages[i] = 1;
        munmap((void *)pages, BLOCK);
    }
}

PHASE locking(double end)
{
    (void)end;
    sem_post(&asked);
    sem_wait(&taken);
    pthread_mutex_lock(&contended);
    REQUIRE(pthread_mutex_unlock(&contended) == 0);
}

static void *hold_the_lock(void *unused)
{
    while (sem_wait(&asked) == 0) {
        pthread_mutex_lock(&contended);
        sem_post(&taken);
        nap(length);
        pthread_mutex_unlock(&contended);
    }
    return unused;
}

__attribute__((noinline)) void *idling(void *unused)
{
    sem_wait(&never);
    return unused;
}

static void *run_phases(void *unused)
{
    static const char *const names[] = {"computing", "sleeping", "reading", "faulting", "locking"};
    double spent[5] = {0}, before = wall_seconds(), now;
#define TIMED(index, phase)                                                                        \
    phase(before + length);                                                                        \
    spent[index] += (now = wall_seconds()) - before;                                               \
    before = now
    for (int round = 0; round < rounds; round++) {
        TIMED(0, computing);
        TIMED(1, sleeping);
        TIMED(2, reading);
        TIMED(3, faulting);
        TIMED(4, locking);
    }
    for (int i = 0; i < 5; i++)
        printf("%s %f\n", names[i], spent[i]);
    return unused;
}

int main(int argc, char **argv)
{
    REQUIRE(argc >= 3);
    rounds = atoi(argv[1]);
    length = atof(argv[2]) / 1000;
    BEGIN_MEASUREMENT();
    pthread_t thread;
    sem_init(&asked, 0, 0);
    sem_init(&taken, 0, 0);
    sem_init(&never, 0, 0);
    for (int i = 0; i <= IDLE_HELPERS; i++)
        pthread_create(&thread, NULL, i ? idling : hold_the_lock, NULL);
    if (argc > 3 && pthread_create(&thread, NULL, run_phases, NULL) == 0)
        pthread_join(thread, NULL);
    else
        run_phases(NULL);
    END_MEASUREMENT();
    return 0;
}
