/* What the preloaded layer offers the sampler: a say in the program's calls of sigaction and
 * signal. Without the layer the service is NULL. */
#ifndef INSTR_PLUGINS_SAMPLER_SIGNAL_SERVICE_H
#define INSTR_PLUGINS_SAMPLER_SIGNAL_SERVICE_H

#include <signal.h>

#define INSTR_SIGNAL_SERVICE "signal-actions-1"

/* By default it is ignored, so one that is left pending harms nothing; it never queues; and few
 * programs use it. */
#define INSTR_SAMPLE_SIGNAL SIGURG

typedef int (*instr_sigaction_function)(int, const struct sigaction *, struct sigaction *);

struct instr_signal_service {
    /* Sends each sigaction, and each call of signal for INSTR_SAMPLE_SIGNAL, to `stand_in`, which
     * must be safe in a signal handler. NULL ends that. */
    void (*divert)(instr_sigaction_function stand_in);
    instr_sigaction_function undiverted;
};

#endif
