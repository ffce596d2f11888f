#include "counters/signals.h"

#include "base/error.h"
#include "base/heap.h"
#include "counters/caller.h"
#include "signals/handlers.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <string.h>

#define BUCKETS 256

/* Handlers walk these without a lock, so they are used again but never freed. */
struct instr_listener {
    struct instr_listener *next;
    pid_t tid; /* 0 while no handler may enter */
    int visitors;
    bool taken;
    int signal;
    instr_listener_callback callback;
    void *owner;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct instr_listener *buckets[BUCKETS];
static struct {
    int users;
    struct sigaction previous;
    bool previous_blocks_as_much; /* so that calling it needs no change of mask */
} signals[NSIG];

static bool enter(struct instr_listener *listener, pid_t tid, int signal)
{
    if (__atomic_load_n(&listener->tid, __ATOMIC_RELAXED) != tid)
        return false;
    __atomic_add_fetch(&listener->visitors, 1, __ATOMIC_SEQ_CST);
    if (__atomic_load_n(&listener->tid, __ATOMIC_SEQ_CST) == tid && listener->signal == signal)
        return true;
    __atomic_sub_fetch(&listener->visitors, 1, __ATOMIC_RELEASE);
    return false;
}

/* Enters every listener before it calls any, since each must know whether it is alone. */
static void dispatch(struct instr_arrival *arrival)
{
    pid_t tid = instr_caller_tid();
    struct instr_listener *first = __atomic_load_n(&buckets[tid % BUCKETS], __ATOMIC_ACQUIRE);
    int length = 1, count = 0;
    for (struct instr_listener *listener = first; listener; listener = listener->next)
        length++;
    struct instr_listener *entered[length];
    for (struct instr_listener *listener = first; listener; listener = listener->next)
        if (enter(listener, tid, arrival->signal))
            entered[count++] = listener;

    /* Real-time signals queue. Any other is dropped while one like it is pending. */
    arrival->crowded = count > 1 && arrival->signal < SIGRTMIN;
    for (int i = 0; i < count; i++) {
        int earliest = 0;
        while (entered[earliest]->owner != entered[i]->owner)
            earliest++;
        if (earliest == i)
            entered[i]->callback(entered[i]->owner, arrival);
    }
    for (int i = 0; i < count; i++)
        __atomic_sub_fetch(&entered[i]->visitors, 1, __ATOMIC_RELEASE);
}

static void block_as_for(const struct sigaction *action, int signal, const ucontext_t *context)
{
    sigset_t mask;
    sigorset(&mask, &context->uc_sigmask, &action->sa_mask);
    if (!(action->sa_flags & SA_NODEFER))
        sigaddset(&mask, signal);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
}

static void pass_on(int signal, siginfo_t *info, void *context)
{
    const struct sigaction *previous = &signals[signal].previous;
    if (instr_action_is_function(previous)) {
        if (!signals[signal].previous_blocks_as_much)
            block_as_for(previous, signal, context);
        if (previous->sa_flags & SA_SIGINFO)
            previous->sa_sigaction(signal, info, context);
        else
            previous->sa_handler(signal);
    } else if (previous->sa_handler == SIG_DFL && signal != SIGURG && signal != SIGWINCH) {
        sigaction(signal, previous, NULL);
        raise(signal); /* ends the process, as it would have */
    }
}

static bool is_from_file(const siginfo_t *info)
{
    return info->si_code >= POLL_IN && info->si_code <= POLL_HUP;
}

bool instr_listeners_expect(const siginfo_t *info)
{
    return is_from_file(info) || (info->si_code == SI_TIMER && info->si_value.sival_ptr == buckets);
}

void instr_listeners_call(const siginfo_t *info, void *context)
{
    dispatch(&(struct instr_arrival){
        .signal = info->si_signo, .fd = is_from_file(info) ? info->si_fd : -1, .context = context});
}

static void on_signal(int signal, siginfo_t *info, void *context)
{
    int saved_errno = errno;
    bool is_ours = instr_listeners_expect(info);
    if (is_ours)
        instr_listeners_call(info, context);
    errno = saved_errno;
    /* The program's own files may send SIGIO too, and one can hide behind one of ours. */
    if (!is_ours || (is_from_file(info) && signal == SIGIO &&
                     instr_action_is_function(&signals[signal].previous)))
        pass_on(signal, info, context);
}

static bool blocks_as_much(const struct sigaction *one, const struct sigaction *other)
{
    for (int signal = 1; signal < NSIG; signal++)
        if (signal != SIGKILL && signal != SIGSTOP && sigismember(&other->sa_mask, signal) == 1 &&
            sigismember(&one->sa_mask, signal) == 0)
            return false;
    return true;
}

static int take_signal(int signal)
{
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
    /* No other handler may run on top and jump out, while a listener is entered. sigfillset would
     * leave out the one that cancels a thread. */
    memset(&action.sa_mask, 0xff, sizeof action.sa_mask);
    static const int faults[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS};
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        sigdelset(&action.sa_mask, faults[i]);
    if (signals[signal].users == 0 && (sigaction(signal, NULL, &signals[signal].previous) != 0 ||
                                       sigaction(signal, &action, NULL) != 0))
        return instr_fail(INSTR_EINVAL, "signal %d cannot be caught; choose another", signal);
    if (signals[signal].users++ == 0)
        signals[signal].previous_blocks_as_much =
            blocks_as_much(&signals[signal].previous, &action);
    return 0;
}

static void release_signal(int signal)
{
    struct sigaction present;
    if (--signals[signal].users > 0 || sigaction(signal, NULL, &present) != 0 ||
        present.sa_sigaction != on_signal)
        return;
    /* Ignoring it discards those still pending, which could otherwise end the process. */
    sigaction(signal, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
    sigaction(signal, &signals[signal].previous, NULL);
}

static void take_lock(void)
{
    pthread_mutex_lock(&lock);
}

static void release_lock(void)
{
    pthread_mutex_unlock(&lock);
}

static void enter_child(void)
{
    for (int i = 0; i < BUCKETS; i++)
        for (struct instr_listener *listener = buckets[i]; listener; listener = listener->next)
            listener->tid = listener->visitors = 0;
    release_lock();
}

static void watch_forks(void)
{
    pthread_atfork(take_lock, release_lock, enter_child);
}

static struct instr_listener *find_free_listener(struct instr_listener **bucket)
{
    struct instr_listener *listener = *bucket;
    while (listener && listener->taken)
        listener = listener->next;
    if (!listener && (listener = instr_heap_get(sizeof *listener))) {
        listener->next = *bucket;
        __atomic_store_n(bucket, listener, __ATOMIC_RELEASE);
    }
    return listener;
}

int instr_listener_create(struct instr_listener **result, int signal, pid_t tid,
                          instr_listener_callback callback, void *owner)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    take_lock();
    struct instr_listener *listener = find_free_listener(&buckets[tid % BUCKETS]);
    int error =
        listener ? take_signal(signal) : instr_fail(INSTR_ENOMEM, "out of memory for an overflow");
    if (listener && !error) {
        listener->taken = true;
        listener->signal = signal;
        listener->callback = callback;
        listener->owner = owner;
        __atomic_store_n(&listener->tid, tid, __ATOMIC_SEQ_CST);
        *result = listener;
    }
    release_lock();
    return error;
}

void instr_listener_destroy(struct instr_listener *listener, bool keep_signal)
{
    __atomic_store_n(&listener->tid, 0, __ATOMIC_SEQ_CST);
    while (__atomic_load_n(&listener->visitors, __ATOMIC_SEQ_CST) > 0)
        sched_yield();
    take_lock();
    if (!keep_signal)
        release_signal(listener->signal);
    listener->taken = false;
    release_lock();
}

bool instr_listeners_share(int signal, bool begins)
{
    take_lock();
    signals[signal].users += begins ? 1 : -1;
    bool is_unused = signals[signal].users == 0;
    release_lock();
    return is_unused;
}

struct sigevent instr_listener_timer_event(const struct instr_listener *listener)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID,
                             .sigev_signo = listener->signal,
                             .sigev_value.sival_ptr = buckets};
#ifdef sigev_notify_thread_id
    event.sigev_notify_thread_id = listener->tid;
#else
    event._sigev_un._tid = listener->tid;
#endif
    return event;
}
