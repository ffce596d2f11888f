/* Lets the sampler keep its signal away from the program's handlers, alternate stacks and
 * waits for signals. */
#include "interpose/next.h"
#include "sampler/signal_service.h"

#include <errno.h>
#include <instr/layer.h>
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

#define SETS_HANDLER(name, flags)                                                                  \
    HIDDEN_FUNCTION(sighandler_t, name, (int, sighandler_t))                                       \
    EXPORTED(sighandler_t, name, (int number, sighandler_t handler))                               \
    {                                                                                              \
        instr_sigaction_function stand_in = __atomic_load_n(&diverted_to, __ATOMIC_ACQUIRE);       \
        if (!stand_in || number != INSTR_SAMPLE_SIGNAL || handler == SIG_ERR)                      \
            return next_##name()(number, handler);                                                 \
        struct sigaction action = {.sa_handler = handler, .sa_flags = (flags)}, old;               \
        return stand_in(number, &action, &old) == 0 ? old.sa_handler : SIG_ERR;                    \
    }

SETS_HANDLER(signal, SA_RESTART)
/* What `signal` means in a program that is compiled as strict C, as with -std=c99. */
SETS_HANDLER(__sysv_signal, SA_RESETHAND | SA_NODEFER)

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

/* A sample that fell due while the signal was blocked must not end a wait that unblocks it. Unless
 * the program has a handler, its own would be ignored and end none either. */
static const sigset_t *blocking_samples(const sigset_t *mask, sigset_t *copy)
{
    instr_sigaction_function stand_in = __atomic_load_n(&diverted_to, __ATOMIC_ACQUIRE);
    struct sigaction programs;
    if (!stand_in || !mask || stand_in(INSTR_SAMPLE_SIGNAL, NULL, &programs) != 0 ||
        (programs.sa_handler != SIG_DFL && programs.sa_handler != SIG_IGN))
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
