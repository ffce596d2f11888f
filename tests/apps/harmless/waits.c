/* Waits that are woken for nothing while a sample of kernel time is due. Usage: waits SCENARIO */
#include "sampled.h"

#include <errno.h>
#include <linux/io_uring.h>
#include <poll.h>
#include <semaphore.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <threads.h>
#include <unistd.h>

enum { WAIT_US = 200, DESCRIPTORS = 500 };

static volatile sig_atomic_t handled;

static struct timespec soon(void)
{
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_nsec += WAIT_US * 1000L;
    return (struct timespec){until.tv_sec + until.tv_nsec / 1000000000, until.tv_nsec % 1000000000};
}

/* Each is to last its whole time. The long list keeps the thread in the kernel. */
static void wait_once(int kind)
{
    static struct pollfd fds[DESCRIPTORS];
    static int never[2];
    if (!never[0])
        REQUIRE(pipe(never) == 0);
    for (int i = 0; i < DESCRIPTORS; i++)
        fds[i] = (struct pollfd){never[0], POLLIN};
    const struct timespec time = {0, WAIT_US * 1000L};
    double start = wall_seconds();
    struct timespec until = soon();
    sem_t semaphore;
    sem_init(&semaphore, 0, 0);
    int result = kind == 0   ? poll(fds, DESCRIPTORS, 1)
                 : kind == 1 ? ppoll(fds, DESCRIPTORS, &time, NULL)
                 : kind == 2 ? select(0, NULL, NULL, NULL, &(struct timeval){0, WAIT_US})
                 : kind == 3 ? pselect(0, NULL, NULL, NULL, &time, NULL)
                 : kind == 4 ? nanosleep(&time, NULL)
                 : kind == 5 ? clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME, &until, NULL)
                 : kind == 6 ? usleep(WAIT_US)
                 : kind == 7 ? thrd_sleep(&time, NULL)
                             : sem_timedwait(&semaphore, &until) == 0 || errno != ETIMEDOUT;
    REQUIRE(result == 0 && wall_seconds() - start >= WAIT_US * 1e-6);
}

static pid_t pester(int first, int second)
{
    pid_t parent = getpid(), child = fork();
    for (double end = wall_seconds() + 1; child == 0; usleep(50))
        if (kill(parent, first) != 0 || kill(parent, second) != 0 || wall_seconds() > end)
            _exit(0);
    return child;
}

static void wait_through_stops(void)
{
    pid_t child = pester(SIGSTOP, SIGCONT);
    for (int kind = 0; waitpid(child, NULL, WNOHANG) == 0; kind++)
        wait_once(kind % 9);
}

static void count(int number)
{
    handled += number > 0;
}

/* With a handler of its own, the signal cannot be kept blocked for the program. */
static void unblock_only_to_wait(void)
{
    sigset_t urgent, none;
    sigemptyset(&none);
    sigemptyset(&urgent);
    sigaddset(&urgent, SIGURG);
    signal(SIGURG, count);
    sigprocmask(SIG_BLOCK, &urgent, NULL);
    for (int i = 0; i < 10; i++) {
        burn(0.01);
        REQUIRE(ppoll(NULL, 0, &(struct timespec){0, 1000000}, &none) == 0 && !handled);
    }
    burn(0.01);
    signal(SIGALRM, count);
    ualarm(20000, 0);
    REQUIRE(sigsuspend(&none) < 0 && handled == 1);
}

/* A real signal must still end a wait that a sample meets too. */
static void be_interrupted(void)
{
    static struct pollfd fds[DESCRIPTORS];
    sigset_t own, none;
    sigemptyset(&none);
    sigemptyset(&own);
    sigaddset(&own, SIGUSR1);
    signal(SIGUSR1, count);
    sigprocmask(SIG_BLOCK, &own, NULL);
    for (double end = wall_seconds() + 0.4; wall_seconds() < end;) {
        handled = 0;
        raise(SIGUSR1);
        for (int i = 0; i < DESCRIPTORS; i++)
            fds[i].fd = -1;
        REQUIRE(ppoll(fds, DESCRIPTORS, &(struct timespec){5}, &none) < 0 && handled == 1);
    }
}

static void wait_on_a_ring(void)
{
    struct io_uring_params parameters = {0};
    struct __kernel_timespec limit = {0, 1000};
    struct io_uring_getevents_arg how = {.ts = (unsigned long)&limit};
    long ring = syscall(SYS_io_uring_setup, 8, &parameters);
    for (double end = wall_seconds() + 0.4; ring >= 0 && wall_seconds() < end;)
        REQUIRE(syscall(SYS_io_uring_enter, ring, 0, 1,
                        IORING_ENTER_GETEVENTS | IORING_ENTER_EXT_ARG, &how, sizeof how) >= 0 ||
                errno != EINTR);
}

static void burn_in_handler(int number)
{
    (void)number;
    burn(0.02);
}

/* The sample that falls due in the handler comes at the same place as the signal did. */
static void be_interrupted_on_a_ring(void)
{
    struct io_uring_params parameters = {0};
    struct __kernel_timespec limit = {5, 0};
    struct io_uring_getevents_arg how = {.ts = (unsigned long)&limit};
    struct sigaction action = {.sa_handler = burn_in_handler};
    sigfillset(&action.sa_mask);
    sigaction(SIGUSR1, &action, NULL);
    long ring = syscall(SYS_io_uring_setup, 8, &parameters);
    for (int i = 0; ring >= 0 && i < 3; i++) {
        pid_t parent = getpid();
        if (fork() == 0) {
            usleep(200000);
            _exit((int)syscall(SYS_tgkill, parent, parent, SIGUSR1));
        }
        REQUIRE(syscall(SYS_io_uring_enter, ring, 0, 1,
                        IORING_ENTER_GETEVENTS | IORING_ENTER_EXT_ARG, &how, sizeof how) < 0 &&
                errno != ETIME);
        wait(NULL);
    }
}

/* Its frame is addressed by the frame pointer, so another thread must search for its end. */
static __attribute__((noinline)) void wait_below_a_guard_page(size_t page)
{
    char array[4 * page];
    memset(array, 0, sizeof array);
    char *guard = array + page - (uintptr_t)array % page;
    REQUIRE(mprotect(guard, page, PROT_NONE) == 0);
    syscall(SYS_nanosleep, &(struct timespec){0, 200000000}, NULL);
    REQUIRE(mprotect(guard, page, PROT_READ | PROT_WRITE) == 0);
}

static void wait_with_a_guard_page(void)
{
    wait_below_a_guard_page((size_t)sysconf(_SC_PAGESIZE));
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"stops", wait_through_stops},
        {"own-handler", unblock_only_to_wait},
        {"interrupted", be_interrupted},
        {"ring", wait_on_a_ring},
        {"ring-interrupted", be_interrupted_on_a_ring},
        {"guard-page", wait_with_a_guard_page},
        {NULL},
    };
    REQUIRE(argc == 2);
    return play(scenarios, argv[1]);
}
