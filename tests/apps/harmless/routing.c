/* Relies on where, and how, the kernel delivers its signals. Usage: routing SCENARIO */
#include "sampled.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/epoll.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

extern char __start_computing[], __stop_computing[];
static volatile sig_atomic_t in_compute, elsewhere, on_other_thread, is_done;
static pthread_t main_thread;

__attribute__((noinline, section("computing"))) static void compute_until(int signals)
{
    while (in_compute + elsewhere + on_other_thread < signals)
        ;
}

static void note_place(int number, siginfo_t *info, void *pointer)
{
    const ucontext_t *context = pointer;
#if defined(__x86_64__)
    const char *pc = (const char *)context->uc_mcontext.gregs[REG_RIP];
#else
    const char *pc = (const char *)context->uc_mcontext.pc;
#endif
    REQUIRE(info->si_signo == number);
    if (!pthread_equal(pthread_self(), main_thread))
        on_other_thread++;
    else if (pc >= __start_computing && pc < __stop_computing)
        in_compute++;
    else
        elsewhere++;
}

static void handle(int number, void (*handler)(int, siginfo_t *, void *), int flags)
{
    sigaction(number, &(struct sigaction){.sa_sigaction = handler, .sa_flags = SA_SIGINFO | flags},
              NULL);
}

static void handle_profiling(void)
{
    handle(SIGPROF, note_place, 0);
}

/* The timer expires on the kernel's tick, as the sampler's does. */
static void profile_itself(void)
{
    setitimer(ITIMER_PROF, &(struct itimerval){{0, 4000}, {0, 4000}}, NULL);
    compute_until(100);
    setitimer(ITIMER_PROF, &(struct itimerval){0}, NULL);
    REQUIRE(in_compute >= 90);
}

static void handle_once(int number, siginfo_t *info, void *context)
{
    note_place(number, info, context);
    handle(number, handle_once, SA_RESETHAND | SA_NODEFER);
    if (!is_done)
        setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 100}, NULL);
}

/* The kernel prefers the main thread, while that does not block the signal. */
static void take_alarms(void)
{
    handle(SIGALRM, handle_once, SA_RESETHAND | SA_NODEFER);
    raise(SIGALRM);
    compute_until(5000);
    is_done = true;
    signal(SIGALRM, SIG_IGN);
    REQUIRE(on_other_thread < 5 && in_compute > 4500);
}

static void *wait_for_events(void *unused)
{
    struct epoll_event event;
    for (int events = epoll_create1(0); !is_done;)
        REQUIRE(epoll_wait(events, &event, 1, 1) == 0);
    return unused;
}

static pthread_t waiter;

static void start_waiter(void)
{
    signal(SIGALRM, SIG_IGN);
    pthread_create(&waiter, NULL, wait_for_events, NULL);
}

/* Were one blocked for a moment, the kernel would wake the other thread for it. */
static void ignore_alarms(void)
{
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
    pid_t parent = getpid(), child = fork();
    while (child == 0 && kill(parent, SIGWINCH) == 0)
        usleep(20);
    if (child == 0)
        _exit(0);
    burn(0.4);
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
    is_done = true;
    pthread_join(waiter, NULL);
}

/* Each stop sends the sleep back to user mode for one instruction, to be restarted. */
static void sleep_through_stops(void)
{
    pid_t parent = getpid(), child = fork();
    for (int i = 0; child == 0; i++)
        if (i == 30000 || kill(parent, SIGSTOP) != 0 || kill(parent, SIGCONT) != 0 || usleep(1))
            _exit(0);
    while (waitpid(child, NULL, WNOHANG) == 0)
        REQUIRE(poll(NULL, 0, 5) == 0 && nanosleep(&(struct timespec){0, 5000000}, NULL) == 0);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"profiling", profile_itself, handle_profiling},
        {"alarms", take_alarms},
        {"ignored", ignore_alarms, start_waiter},
        {"stops", sleep_through_stops},
        {NULL},
    };
    REQUIRE(argc == 2);
    main_thread = pthread_self();
    return play(scenarios, argv[1]);
}
