/* The process's threads: noted from their creation, measured while a measurement runs. All but
 * instr_threads_declare and instr_threads_forked need the session's lock. */
#ifndef INSTR_SESSION_THREADS_H
#define INSTR_SESSION_THREADS_H

#include "session/state.h"

bool instr_threads_declare(void);

/* Starts measuring the caller, as index 0, and every thread noted so far. `none_left` is called,
 * without the lock, if all measured threads end while the measurement runs. */
void instr_threads_start(void (*none_left)(void));

void instr_threads_set_idle(bool idle);
void instr_threads_pause(bool paused); /* runs the thread_pause hooks */

/* The part of a flush that opens files. */
void instr_threads_gather(void);

/* Runs the thread_flush hooks, and brings core/threads and core/regions up to date. */
void instr_threads_flush(void);
void instr_threads_stop(void);

/* In a forked child, where the caller is the only thread and measures nothing. */
void instr_threads_forked(void);

#endif
