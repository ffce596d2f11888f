/* The background threads that do all file work, and the ending too. The application only ever
 * waits for them under a time limit, so neither a hung file system nor an exit from inside malloc
 * can hang the job. */
#ifndef INSTR_SESSION_FLUSHER_H
#define INSTR_SESSION_FLUSHER_H

#include "session/output.h"
#include "session/settings.h"

/* Returns 0 or an errno. The first flush follows as soon as the session's lock is free. */
int instr_flusher_start(const struct instr_settings *settings, struct instr_output *output);

/* Has the logs drained soon. Safe in a signal handler. */
void instr_flusher_wake(void);

/* Each returns when it is done, or at its time limit. */
void instr_flusher_flush(void);
void instr_flusher_stop(const char *how);
void instr_flusher_wait(void);

#endif
