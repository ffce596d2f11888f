/* What the preloaded layer offers libinstr/signals: a say in the program's calls of sigaction and
 * signal. Without the layer the service is NULL. Not installed. */
#ifndef INSTR_SIGNAL_SERVICE_H
#define INSTR_SIGNAL_SERVICE_H

#include <signal.h>

#define INSTR_SIGNAL_SERVICE "signal-actions-1"

/* By default it is ignored, so one that is left pending harms nothing; it never queues; and few
 * programs use it. */
#define INSTR_SAMPLE_SIGNAL SIGURG

typedef int (*instr_sigaction_function)(int, const struct sigaction *, struct sigaction *);

struct instr_signal_service {
    /* From now on, every action that the program sets or asks for goes through `stand_in`, which
     * must be safe in a signal handler. */
    void (*divert)(instr_sigaction_function stand_in);
    instr_sigaction_function undiverted;
};

#endif
