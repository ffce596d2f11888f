/* Lets the sampler keep its signal away from the program's handlers, alternate stacks and
 * waits for signals. */
#include "interpose/next.h"
#include "sampler/signal_service.h"

#include <instr/layer.h>

static instr_sigaction_function diverted_to;

HIDDEN_FUNCTION(int, sigaction, (int, const struct sigaction *, struct sigaction *))
HIDDEN_FUNCTION(sighandler_t, signal, (int, sighandler_t))

static int undiverted(int number, const struct sigaction *action, struct sigaction *old)
{
    return next_sigaction()(number, action, old);
}

static void divert(instr_sigaction_function stand_in)
{
    __atomic_store_n(&diverted_to, stand_in, __ATOMIC_RELEASE);
}

EXPORTED(int, sigaction, (int number, const struct sigaction *action, struct sigaction *old))
{
    instr_sigaction_function stand_in = __atomic_load_n(&diverted_to, __ATOMIC_ACQUIRE);
    return (stand_in ? stand_in : undiverted)(number, action, old);
}

EXPORTED(sighandler_t, signal, (int number, sighandler_t handler))
{
    instr_sigaction_function stand_in = __atomic_load_n(&diverted_to, __ATOMIC_ACQUIRE);
    if (!stand_in || number != INSTR_SAMPLE_SIGNAL || handler == SIG_ERR)
        return next_signal()(number, handler);
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART}, old;
    return stand_in(number, &action, &old) == 0 ? old.sa_handler : SIG_ERR;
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

#define WAITS_FOR_SET(name, parameters, arguments)                                                 \
    HIDDEN_FUNCTION(int, name, parameters)                                                         \
    EXPORTED(int, name, parameters)                                                                \
    {                                                                                              \
        sigset_t copy;                                                                             \
        set = without_samples(set, &copy);                                                         \
        return next_##name() arguments;                                                            \
    }

WAITS_FOR_SET(sigwait, (const sigset_t *set, int *number), (set, number))
WAITS_FOR_SET(sigwaitinfo, (const sigset_t *set, siginfo_t *info), (set, info))
WAITS_FOR_SET(sigtimedwait, (const sigset_t *set, siginfo_t *info, const struct timespec *limit),
              (set, info, limit))
WAITS_FOR_SET(signalfd, (int descriptor, const sigset_t *set, int flags), (descriptor, set, flags))

__attribute__((constructor)) static void offer_service(void)
{
    static const struct instr_signal_service service = {divert, undiverted};
    instr_layer_provide(INSTR_SIGNAL_SERVICE, &service);
}
