/* Lets the sampler keep its signal away from the program's handlers, alternate stacks and
 * waits for signals. */
#include "sampler/signal_service.h"

#include <dlfcn.h>
#include <errno.h>
#include <instr/layer.h>
#include <sys/signalfd.h>

typedef sighandler_t (*signal_function)(int, sighandler_t);

static instr_sigaction_function diverted_to;
static void *next_sigaction, *next_signal;

static void *find_next(void **found, const char *name)
{
    void *next = __atomic_load_n(found, __ATOMIC_RELAXED);
    if (!next) {
        next = dlsym(RTLD_NEXT, name);
        __atomic_store_n(found, next, __ATOMIC_RELAXED);
    }
    if (!next)
        errno = ENOSYS;
    return next;
}

static int undiverted(int number, const struct sigaction *action, struct sigaction *old)
{
    instr_sigaction_function next = find_next(&next_sigaction, "sigaction");
    return next ? next(number, action, old) : -1;
}

static void divert(instr_sigaction_function stand_in)
{
    __atomic_store_n(&diverted_to, stand_in, __ATOMIC_RELEASE);
}

INSTR_API int sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
    instr_sigaction_function stand_in = __atomic_load_n(&diverted_to, __ATOMIC_ACQUIRE);
    return (stand_in ? stand_in : undiverted)(number, action, old);
}

INSTR_API sighandler_t signal(int number, sighandler_t handler)
{
    instr_sigaction_function stand_in = __atomic_load_n(&diverted_to, __ATOMIC_ACQUIRE);
    if (stand_in && number == INSTR_SAMPLE_SIGNAL && handler != SIG_ERR) {
        struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART}, old;
        return stand_in(number, &action, &old) == 0 ? old.sa_handler : SIG_ERR;
    }
    signal_function next = find_next(&next_signal, "signal");
    return next ? next(number, handler) : SIG_ERR;
}

/* A thread that waits for every signal does not expect a pending sample. No program lists SIGSYS
 * by name, so such a set was filled. */
static const sigset_t *without_samples(const sigset_t *set, sigset_t *copy)
{
    if (!__atomic_load_n(&diverted_to, __ATOMIC_RELAXED) || sigismember(set, SIGSYS) != 1)
        return set;
    *copy = *set;
    sigdelset(copy, INSTR_SAMPLE_SIGNAL);
    return copy;
}

#define FORWARD_WAIT(name, ...)                                                                    \
    static void *found;                                                                            \
    sigset_t copy;                                                                                 \
    set = without_samples(set, &copy);                                                             \
    __typeof__(&name) next = find_next(&found, #name);                                             \
    return next ? next(__VA_ARGS__) : -1

INSTR_API int sigwait(const sigset_t *set, int *number)
{
    FORWARD_WAIT(sigwait, set, number);
}

INSTR_API int sigwaitinfo(const sigset_t *set, siginfo_t *info)
{
    FORWARD_WAIT(sigwaitinfo, set, info);
}

INSTR_API int sigtimedwait(const sigset_t *set, siginfo_t *info, const struct timespec *timeout)
{
    FORWARD_WAIT(sigtimedwait, set, info, timeout);
}

INSTR_API int signalfd(int descriptor, const sigset_t *set, int flags)
{
    FORWARD_WAIT(signalfd, descriptor, set, flags);
}

__attribute__((constructor)) static void offer_service(void)
{
    static const struct instr_signal_service service = {divert, undiverted};
    /* Found now, as a signal handler may be the first to call them. */
    find_next(&next_sigaction, "sigaction");
    find_next(&next_signal, "signal");
    instr_layer_provide(INSTR_SIGNAL_SERVICE, &service);
}
