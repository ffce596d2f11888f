/* The signals that sets share, and which set listens on which thread. */
#ifndef INSTR_COUNTERS_SIGNALS_H
#define INSTR_COUNTERS_SIGNALS_H

#include <signal.h>
#include <stdbool.h>

struct instr_listener;

/* One of our signals, as it arrives. */
struct instr_arrival {
    int signal;
    int fd;       /* the event that sent it, or -1 for a timer */
    bool crowded; /* others on this thread send it too, so it may stand for theirs as well */
    void *context;
};

typedef void (*instr_listener_callback)(void *owner, const struct instr_arrival *arrival);

/* Calls back, in the handler, when `signal` reaches thread `tid`. An owner that listens several
 * times is called once. Returns an instr_error. */
int instr_listener_create(struct instr_listener **listener, int signal, pid_t tid,
                          instr_listener_callback callback, void *owner);

/* Returns once the callback is not running. With `keep_signal`, the handler stays for ever. */
void instr_listener_destroy(struct instr_listener *listener, bool keep_signal);

/* For a caller that handles `signal` itself meanwhile, and passes on what the listeners expect.
 * Returns whether nobody uses the signal any more. */
bool instr_listeners_share(int signal, bool begins);
bool instr_listeners_expect(const siginfo_t *info);
void instr_listeners_call(const siginfo_t *info, void *context);

/* How a timer must signal, to be known as ours. */
struct sigevent instr_listener_timer_event(const struct instr_listener *listener);

#endif
