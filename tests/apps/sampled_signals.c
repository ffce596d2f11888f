/* A program with its own uses for signals. Usage: sampled_signals SCENARIO */
#include "sampled.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/signalfd.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

BURNER(compute)
BURNER(with_signals_blocked)

static void sleep_without_retries(void)
{
    for (int i = 0; i < 150; i++) {
        errno = ENOTTY;
        compute(0.001);
        REQUIRE(*(volatile int *)&errno == ENOTTY);
        /* Short calls in a row, so that much of the CPU time is spent on the way into a sleep. */
        for (int j = 0; j < 4; j++) {
            REQUIRE(select(0, NULL, NULL, NULL, &(struct timeval){0, 10}) == 0);
            REQUIRE(nanosleep(&(struct timespec){0, 10000}, NULL) == 0);
            REQUIRE(poll(NULL, 0, j == 0) == 0);
        }
    }
}

static volatile sig_atomic_t received[NSIG];

static void count_signal(int number)
{
    received[number]++;
}

static void handle_urgent(void)
{
    REQUIRE(signal(SIGURG, count_signal) == SIG_DFL);
}

static void use_own_handlers(void)
{
    int numbers[] = {SIGPROF, SIGALRM, SIGCHLD, SIGIO, SIGRTMIN, SIGRTMIN + 1, SIGRTMAX};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        REQUIRE(signal(numbers[i], count_signal) == SIG_DFL);
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_usec = 20000}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 20000}, NULL);
    pid_t child = fork();
    if (child == 0)
        _exit(7);
    int status;
    REQUIRE(waitpid(child, &status, 0) == child && WEXITSTATUS(status) == 7);
    for (size_t i = 3; i < sizeof numbers / sizeof *numbers; i++)
        raise(numbers[i]);
    raise(SIGURG);
    compute(0.2);
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        REQUIRE(received[numbers[i]] == 1);
    REQUIRE(received[SIGURG] == 1);
}

static void handle_urgent_late(void)
{
    handle_urgent();
    use_own_handlers();
}

/* Under -std=c99, this is `signal`. */
static void handle_urgent_as_strict_c(void)
{
    REQUIRE(__sysv_signal(SIGURG, count_signal) == SIG_DFL);
    compute(0.1);
    REQUIRE(received[SIGURG] == 0);
    raise(SIGURG);
    REQUIRE(received[SIGURG] == 1 && __sysv_signal(SIGURG, SIG_DFL) == SIG_DFL);
}

static void still_handles_urgent(void)
{
    raise(SIGURG);
    REQUIRE(received[SIGURG] == 2 && signal(SIGURG, SIG_DFL) == count_signal);
}

/* sysv_signal goes around the sigaction that instr sees. */
static void take_signal_away(void)
{
    compute(0.1);
    sysv_signal(SIGURG, SIG_IGN);
    with_signals_blocked(0.3);
}

static char alternate[1 << 17];
static char *volatile handler_frame;

static void compute_in_handler(int number)
{
    handler_frame = __builtin_frame_address(0);
    compute(0.03);
    count_signal(number);
}

static void handle_on_alternate_stack(int number)
{
    sigaction(number, &(struct sigaction){.sa_handler = compute_in_handler, .sa_flags = SA_ONSTACK},
              NULL);
}

static void give_alternate_stack(size_t size)
{
    REQUIRE(!sigaltstack(&(stack_t){.ss_sp = alternate + sizeof alternate - size, .ss_size = size},
                         NULL));
}

static size_t alternate_size;

/* The stack has room for the kernel's frame and the handler, and no more. */
static void prepare_small_stack(void)
{
    compute(0.001); /* binds the functions that the handler calls */
    give_alternate_stack(sizeof alternate);
    handle_on_alternate_stack(SIGUSR1);
    raise(SIGUSR1);
    alternate_size = (size_t)(alternate + sizeof alternate - handler_frame) + 1024;
    while (sigaltstack(&(stack_t){.ss_sp = alternate, .ss_size = alternate_size}, NULL) != 0)
        alternate_size += 256;
    give_alternate_stack(alternate_size);
}

static void use_small_stack(void)
{
    memset(alternate, 0x5a, sizeof alternate);
    handle_on_alternate_stack(SIGUSR2);
    raise(SIGUSR1);
    raise(SIGUSR2);
    compute(0.1);
    REQUIRE(received[SIGUSR1] == 2 && received[SIGUSR2] == 1);
    for (size_t i = 0; i < sizeof alternate - alternate_size; i++)
        REQUIRE(alternate[i] == 0x5a);
}

static void mask_all(int how)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(how, &all, NULL);
}

static void block_all(void)
{
    /* Far fewer than the samples that fall due. The limit counts all of this user's processes. */
    setrlimit(RLIMIT_SIGPENDING, &(struct rlimit){200, 200});
    signal(SIGRTMIN, count_signal);
    mask_all(SIG_BLOCK);
    with_signals_blocked(0.4);
    REQUIRE(pthread_sigqueue(pthread_self(), SIGRTMIN, (union sigval){0}) == 0);
    mask_all(SIG_UNBLOCK);
    REQUIRE(received[SIGRTMIN] == 1);
    compute(0.1);
}

static void leave_sample_pending(void)
{
    mask_all(SIG_BLOCK);
    with_signals_blocked(0.05);
}

static void wait_for_any_signal(void)
{
    sigset_t all;
    siginfo_t info;
    struct signalfd_siginfo record;
    int number;
    sigfillset(&all);
    leave_sample_pending();
    REQUIRE(sigtimedwait(&all, &info, &(struct timespec){0}) == -1 && errno == EAGAIN);
    REQUIRE(read(signalfd(-1, &all, SFD_NONBLOCK), &record, sizeof record) == -1);
    raise(SIGRTMAX);
    REQUIRE(sigwait(&all, &number) == 0 && number == SIGRTMAX);
    raise(SIGRTMAX);
    REQUIRE(sigwaitinfo(&all, &info) == SIGRTMAX);
}

static void unblock_only_in_waits(void)
{
    sigset_t none;
    sigemptyset(&none);
    struct timespec limit = {0, 1000000};
    struct epoll_event event;
    int events = epoll_create1(0);
    leave_sample_pending();
    REQUIRE(ppoll(NULL, 0, &limit, &none) == 0);
    REQUIRE(pselect(0, NULL, NULL, NULL, &limit, &none) == 0);
    REQUIRE(epoll_pwait(events, &event, 1, 1, &none) == 0);
#if __GLIBC_PREREQ(2, 35)
    REQUIRE(epoll_pwait2(events, &event, 1, &limit, &none) == 0 || errno == ENOSYS);
#endif
    signal(SIGALRM, count_signal);
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 20000}, NULL);
    REQUIRE(sigsuspend(&none) == -1 && received[SIGALRM] == 1);

    /* A handler of the program's own still ends a wait. */
    mask_all(SIG_UNBLOCK);
    handle_urgent();
    mask_all(SIG_BLOCK);
    kill(getpid(), SIGURG);
    while (!received[SIGURG])
        REQUIRE(ppoll(NULL, 0, &(struct timespec){10}, &none) == -1 && errno == EINTR);
}

static void *compute_until_cancelled(void *running)
{
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
    sem_post(running);
    for (;;)
        __asm__ volatile("");
    return NULL;
}

static void *cancel_self_and_compute(void *unused)
{
    pthread_cancel(pthread_self());
    compute(0.02);
    return unused;
}

/* A sample is no cancellation point, and a cancellation does not tear a sample. */
static void cancel_threads(void)
{
    pthread_t thread;
    void *result;
    sem_t running;
    sem_init(&running, 0, 0);
    pthread_create(&thread, NULL, cancel_self_and_compute, NULL);
    REQUIRE(pthread_join(thread, &result) == 0 && result == NULL);
    for (int i = 0; i < 100; i++) {
        pthread_create(&thread, NULL, compute_until_cancelled, &running);
        sem_wait(&running);
        usleep(200);
        pthread_cancel(thread);
        REQUIRE(pthread_join(thread, &result) == 0 && result == PTHREAD_CANCELED);
    }
}

static void unblock(void)
{
    mask_all(SIG_UNBLOCK);
}

static void exec_with_sample_pending(void)
{
    leave_sample_pending();
    execl("/proc/self/exe", "sampled_signals", "unblock", NULL);
    REQUIRE(!"exec");
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"sleeps", sleep_without_retries},
        {"handlers-early", use_own_handlers, handle_urgent, still_handles_urgent},
        {"handlers-late", handle_urgent_late, NULL, still_handles_urgent},
        {"handlers-strict", handle_urgent_as_strict_c},
        {"taken", take_signal_away},
        {"small-stack", use_small_stack, prepare_small_stack},
        {"blocked", block_all},
        {"pending-at-wait", wait_for_any_signal},
        {"pending-at-unblock", unblock_only_in_waits},
        {"cancel", cancel_threads},
        {"pending-at-end", leave_sample_pending, NULL, unblock},
        {"pending-at-exec", exec_with_sample_pending},
        {NULL},
    };
    if (argc > 1 && strcmp(argv[1], "unblock") == 0) {
        unblock();
        compute(0.05);
        return puts("done") < 0;
    }
    return play(scenarios, argc > 1 ? argv[1] : "");
}
