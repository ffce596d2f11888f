/* Lets the sampler keep its signal away from the program's handlers, alternate stacks and
 * waits for signals. */
#include "interpose/signals.h"
#include "interpose/next.h"

#include <errno.h>
#include <instr/layer.h>
#include <instr/signal_service.h>

static instr_sigaction_function diverted_to;

HIDDEN_FUNCTION(int, sigaction, (int, const struct sigaction *, struct sigaction *))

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

static sighandler_t set_handler(sighandler_t (*set)(int, sighandler_t), int number,
                                sighandler_t handler, int flags)
{
    instr_sigaction_function stand_in = __atomic_load_n(&diverted_to, __ATOMIC_ACQUIRE);
    struct sigaction action = {.sa_handler = handler, .sa_flags = flags}, old;
    if (!stand_in || handler == SIG_ERR)
        return set(number, handler);
    if (number == INSTR_SAMPLE_SIGNAL)
        return stand_in(number, &action, &old) == 0 ? old.sa_handler : SIG_ERR;
    /* The C library chooses the flags, since only it knows of earlier calls of siginterrupt. */
    if (stand_in(number, NULL, &old) != 0 || set(number, handler) == SIG_ERR)
        return SIG_ERR;
    if (handler != SIG_DFL && handler != SIG_IGN && stand_in(number, NULL, &action) == 0)
        stand_in(number, &action, NULL);
    return old.sa_handler;
}

#define SETS_HANDLER(name, flags)                                                                  \
    HIDDEN_FUNCTION(sighandler_t, name, (int, sighandler_t))                                       \
    EXPORTED(sighandler_t, name, (int number, sighandler_t handler))                               \
    {                                                                                              \
        return set_handler(next_##name(), number, handler, flags);                                 \
    }

SETS_HANDLER(signal, SA_RESTART)
/* What `signal` means in a program that is compiled as strict C, as with -std=c99. */
SETS_HANDLER(__sysv_signal, SA_RESETHAND | SA_NODEFER)

HIDDEN_FUNCTION(int, sigaltstack, (const stack_t *, stack_t *))
EXPORTED(int, sigaltstack, (const stack_t *stack, stack_t *old))
{
    return (instr_layer_sigaltstack ? instr_layer_sigaltstack : next_sigaltstack())(stack, old);
}

bool instr_program_ignores_samples(void)
{
    instr_sigaction_function stand_in = __atomic_load_n(&diverted_to, __ATOMIC_ACQUIRE);
    struct sigaction programs;
    return stand_in && stand_in(INSTR_SAMPLE_SIGNAL, NULL, &programs) == 0 &&
           (programs.sa_handler == SIG_DFL || programs.sa_handler == SIG_IGN);
}

HIDDEN_FUNCTION(int, sigpending, (sigset_t *))
EXPORTED(int, sigpending, (sigset_t * set))
{
    int result = next_sigpending()(set);
    if (result == 0 && instr_program_ignores_samples())
        sigdelset(set, INSTR_SAMPLE_SIGNAL);
    return result;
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

/* Passes the call on with its parameter `set` adjusted. An old C library may lack it. */
#define WAITS(name, parameters, arguments)                                                         \
    HIDDEN_FUNCTION(int, name, parameters)                                                         \
    EXPORTED(int, name, parameters)                                                                \
    {                                                                                              \
        sigset_t copy;                                                                             \
        set = without_samples(set, &copy);                                                         \
        return next_##name() ? next_##name() arguments : (errno = ENOSYS, -1);                     \
    }

/* clang-format off */
WAITS(sigwait, (const sigset_t *set, int *number), (set, number))
WAITS(sigwaitinfo, (const sigset_t *set, siginfo_t *info), (set, info))
WAITS(sigtimedwait, (const sigset_t *set, siginfo_t *info, const struct timespec *limit), (set, info, limit))
WAITS(signalfd, (int fd, const sigset_t *set, int flags), (fd, set, flags))
/* clang-format on */

__attribute__((constructor)) static void offer_service(void)
{
    static const struct instr_signal_service service = {divert, undiverted};
    instr_layer_provide(INSTR_SIGNAL_SERVICE, &service);
}
