/* Flushes, and the ending, in the background. The application only ever waits for them under a time
 * limit, so neither a hung file system nor an exit from inside malloc can hang the job. */
#ifndef INSTR_SESSION_FLUSHER_H
#define INSTR_SESSION_FLUSHER_H

#include "session/output.h"
#include "session/settings.h"

/* Makes the threads, which then wait for instr_flusher_release. Returns 0 or an errno. */
int instr_flusher_start(const struct instr_settings *settings, struct instr_output *output);

/* Once the measurement runs. The first flush follows at once. */
void instr_flusher_release(void);

/* Has the logs drained soon. Safe in a signal handler. */
void instr_flusher_wake(void);

/* Each returns when it is done, or at its time limit. */
void instr_flusher_flush(void);
void instr_flusher_stop(const char *how);
void instr_flusher_wait(void);

#endif
