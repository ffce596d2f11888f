/* Lets the sampler keep its signal away from the program's handlers, alternate stacks and
 * waits for signals. */
#include "interpose/next.h"

#include <errno.h>
#include <instr/layer.h>
#include <instr/signal_service.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>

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

/* Whether SIGURG is only a sample to the program: its own would be ignored. */
static bool has_no_use_for_samples(void)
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
    if (result == 0 && has_no_use_for_samples())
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

/* A sample that fell due while the signal was blocked must not end a wait that unblocks it. */
static const sigset_t *blocking_samples(const sigset_t *mask, sigset_t *copy)
{
    if (!mask || !has_no_use_for_samples())
        return mask;
    *copy = *mask;
    sigaddset(copy, INSTR_SAMPLE_SIGNAL);
    return copy;
}

/* Passes the call on with its parameter `set` adjusted. An old C library may lack it. */
#define WAITS(adjusted, name, parameters, arguments)                                               \
    HIDDEN_FUNCTION(int, name, parameters)                                                         \
    EXPORTED(int, name, parameters)                                                                \
    {                                                                                              \
        sigset_t copy;                                                                             \
        set = adjusted(set, &copy);                                                                \
        return next_##name() ? next_##name() arguments : (errno = ENOSYS, -1);                     \
    }

/* clang-format off */
WAITS(without_samples, sigwait, (const sigset_t *set, int *number), (set, number))
WAITS(without_samples, sigwaitinfo, (const sigset_t *set, siginfo_t *info), (set, info))
WAITS(without_samples, sigtimedwait, (const sigset_t *set, siginfo_t *info, const struct timespec *limit), (set, info, limit))
WAITS(without_samples, signalfd, (int fd, const sigset_t *set, int flags), (fd, set, flags))

WAITS(blocking_samples, sigsuspend, (const sigset_t *set), (set))
WAITS(blocking_samples, ppoll, (struct pollfd *fds, nfds_t count, const struct timespec *limit, const sigset_t *set), (fds, count, limit, set))
WAITS(blocking_samples, __ppoll_chk, (struct pollfd *fds, nfds_t count, const struct timespec *limit, const sigset_t *set, size_t room), (fds, count, limit, set, room))
WAITS(blocking_samples, pselect, (int count, fd_set *in, fd_set *out, fd_set *odd, const struct timespec *limit, const sigset_t *set), (count, in, out, odd, limit, set))
WAITS(blocking_samples, epoll_pwait, (int fd, struct epoll_event *events, int room, int limit, const sigset_t *set), (fd, events, room, limit, set))
WAITS(blocking_samples, epoll_pwait2, (int fd, struct epoll_event *events, int room, const struct timespec *limit, const sigset_t *set), (fd, events, room, limit, set))
/* clang-format on */

__attribute__((constructor)) static void offer_service(void)
{
    static const struct instr_signal_service service = {divert, undiverted};
    instr_layer_provide(INSTR_SIGNAL_SERVICE, &service);
}
