/* The waits that fail with EINTR after any handler, whatever SA_RESTART says. Each goes on for the
 * rest of its time if only a sample ended it; see signals/interruptions.h. */
#include "interpose/next.h"
#include "interpose/signals.h"

#include <errno.h>
#include <instr/layer.h>
#include <instr/signal_service.h>
#include <poll.h>
#include <semaphore.h>
#include <sys/epoll.h>
#include <sys/msg.h>
#include <sys/select.h>

#define SECOND INT64_C(1000000000)
#define MILLISECOND 1000000

struct wait {
    uint64_t mark, began;
    int errno_before;
    struct timespec rest;
};

/* The clock is read only for a wait that has time to lose. */
static inline struct wait begin(bool is_timed)
{
    return (struct wait){instr_layer_signal_mark ? instr_layer_signal_mark() : 0,
                         is_timed ? instr_monotonic_ticks() : 0, errno};
}

static bool goes_on(struct wait *wait, bool was_interrupted)
{
    if (!was_interrupted || !instr_layer_signal_mark || !instr_layer_only_sampled_since ||
        !instr_layer_only_sampled_since(wait->mark))
        return false;
    wait->mark = instr_layer_signal_mark();
    errno = wait->errno_before;
    return true;
}

/* Nanoseconds since the call began, or was last asked. */
static int64_t take_elapsed(struct wait *wait)
{
    uint64_t before = wait->began;
    wait->began = instr_monotonic_ticks();
    return (int64_t)(wait->began - before);
}

static int rest_of_ms(struct wait *wait, int limit)
{
    int64_t passed = limit > 0 ? take_elapsed(wait) / MILLISECOND : 0;
    return limit <= 0 ? limit : passed < limit ? limit - (int)passed : 0;
}

static const struct timespec *rest_of(struct wait *wait, const struct timespec *limit)
{
    if (!limit)
        return NULL;
    int64_t passed = take_elapsed(wait);
    struct timespec rest = {limit->tv_sec - passed / SECOND, limit->tv_nsec - passed % SECOND};
    if (rest.tv_nsec < 0)
        rest = (struct timespec){rest.tv_sec - 1, rest.tv_nsec + SECOND};
    wait->rest = rest.tv_sec < 0 ? (struct timespec){0} : rest;
    return &wait->rest;
}

/* A sample that fell due while the signal was blocked belongs to other code than this wait. */
static const sigset_t *blocking_samples(const sigset_t *mask, sigset_t *copy)
{
    if (!mask || !instr_program_ignores_samples())
        return mask;
    *copy = *mask;
    sigaddset(copy, INSTR_SAMPLE_SIGNAL);
    return copy;
}

/* `prepare` runs once, `interrupted` judges `result`, and `shorten` runs before each further try.
 * An old C library may lack the function. */
#define RESUMED(type, name, parameters, arguments, is_timed, prepare, interrupted, shorten)        \
    HIDDEN_FUNCTION(type, name, parameters)                                                        \
    EXPORTED(type, name, parameters)                                                               \
    {                                                                                              \
        if (!next_##name())                                                                        \
            return errno = ENOSYS, -1;                                                             \
        prepare;                                                                                   \
        struct wait wait = begin(is_timed);                                                        \
        type result;                                                                               \
        while (result = next_##name() arguments, goes_on(&wait, interrupted))                      \
            (void)(shorten);                                                                       \
        return result;                                                                             \
    }

#define FAILED (result < 0 && errno == EINTR)
#define MASKED                                                                                     \
    sigset_t copy;                                                                                 \
    mask = blocking_samples(mask, &copy)

/* With no time limit, an absolute one, or one that the call itself shortens. */
#define REPEATED(type, name, parameters, arguments, prepare)                                       \
    RESUMED(type, name, parameters, arguments, false, prepare, FAILED, 0)
#define LIMITED_MS(name, parameters, arguments, prepare)                                           \
    RESUMED(int, name, parameters, arguments, limit > 0, prepare, FAILED,                          \
            limit = rest_of_ms(&wait, limit))
#define LIMITED(name, parameters, arguments)                                                       \
    RESUMED(int, name, parameters, arguments, limit, MASKED, FAILED, limit = rest_of(&wait, limit))

/* clang-format off */
REPEATED(int, pause, (void), (), )
REPEATED(int, sigsuspend, (const sigset_t *mask), (mask), MASKED)
REPEATED(int, select, (int count, fd_set *in, fd_set *out, fd_set *odd, struct timeval *limit), (count, in, out, odd, limit), )
REPEATED(int, sem_timedwait, (sem_t *semaphore, const struct timespec *until), (semaphore, until), )
REPEATED(int, sem_clockwait, (sem_t *semaphore, clockid_t clock, const struct timespec *until), (semaphore, clock, until), )
REPEATED(int, msgsnd, (int queue, const void *message, size_t size, int flags), (queue, message, size, flags), )
REPEATED(ssize_t, msgrcv, (int queue, void *message, size_t size, long type, int flags), (queue, message, size, type, flags), )

LIMITED_MS(poll, (struct pollfd *fds, nfds_t count, int limit), (fds, count, limit), )
LIMITED_MS(__poll_chk, (struct pollfd *fds, nfds_t count, int limit, size_t room), (fds, count, limit, room), )
LIMITED_MS(epoll_pwait, (int fd, struct epoll_event *events, int room, int limit, const sigset_t *mask), (fd, events, room, limit, mask), MASKED)

LIMITED(ppoll, (struct pollfd *fds, nfds_t count, const struct timespec *limit, const sigset_t *mask), (fds, count, limit, mask))
LIMITED(__ppoll_chk, (struct pollfd *fds, nfds_t count, const struct timespec *limit, const sigset_t *mask, size_t room), (fds, count, limit, mask, room))
LIMITED(pselect, (int count, fd_set *in, fd_set *out, fd_set *odd, const struct timespec *limit, const sigset_t *mask), (count, in, out, odd, limit, mask))
LIMITED(epoll_pwait2, (int fd, struct epoll_event *events, int room, const struct timespec *limit, const sigset_t *mask), (fd, events, room, limit, mask))
/* clang-format on */

/* ---- Sleeps. The kernel says what is left, on whichever clock it is. ---- */

#define WITH_REST                                                                                  \
    struct timespec own_rest;                                                                      \
    rest = rest ? rest : &own_rest

/* clang-format off */
RESUMED(int, nanosleep, (const struct timespec *time, struct timespec *rest), (time, rest), false, WITH_REST, FAILED, time = rest)
RESUMED(int, thrd_sleep, (const struct timespec *time, struct timespec *rest), (time, rest), false, WITH_REST, result == -1, time = rest)
RESUMED(int, clock_nanosleep, (clockid_t clock, int flags, const struct timespec *time, struct timespec *rest), (clock, flags, time, rest), false, WITH_REST, result == EINTR, time = flags & TIMER_ABSTIME ? time : rest)
/* clang-format on */

/* For those that say too little of what is left. */
static int sleep_on(struct wait *wait, struct timespec whole)
{
    return wrap_nanosleep(rest_of(wait, &whole), &wait->rest);
}

HIDDEN_FUNCTION(int, usleep, (unsigned))
EXPORTED(int, usleep, (unsigned microseconds))
{
    struct wait wait = begin(true);
    int result = next_usleep()(microseconds);
    if (!goes_on(&wait, FAILED))
        return result;
    return sleep_on(&wait,
                    (struct timespec){microseconds / 1000000, microseconds % 1000000 * 1000L});
}

HIDDEN_FUNCTION(unsigned, sleep, (unsigned))
EXPORTED(unsigned, sleep, (unsigned seconds))
{
    struct wait wait = begin(true);
    unsigned left = next_sleep()(seconds);
    if (!goes_on(&wait, errno == EINTR))
        return left;
    return sleep_on(&wait, (struct timespec){seconds}) == 0 ? 0 : (unsigned)wait.rest.tv_sec;
}
