/* The threads that are measured. All but instr_threads_declare need the session's lock. */
#ifndef INSTR_SESSION_THREADS_H
#define INSTR_SESSION_THREADS_H

#include "session/state.h"

bool instr_threads_declare(void);

/* Gives a living thread an index, and starts its plugins. `created_ns`, on CLOCK_MONOTONIC, is 0
 * unless this is its first act. NULL if out of memory. */
struct instr_thread_slot *instr_threads_add(instr_thread info, struct instr_stack_bounds stack,
                                            int64_t created_ns);

/* On the thread itself, as it ends. Returns how many are left. */
int instr_threads_remove(struct instr_thread_slot *slot);

void instr_threads_set_idle(bool idle);

/* Brings their usage up to date, and stops or starts it as the clock is paused or not. */
void instr_threads_gather(bool was_measuring);

/* Of all that were measured, as last read. */
int64_t instr_threads_cpu_ns(void);

/* Runs the thread_pause hooks. */
void instr_threads_pause(bool paused);

/* Runs the thread_flush hooks, and brings core/threads and core/regions up to date. */
void instr_threads_flush(void);
void instr_threads_stop(void);

/* How many of the program's threads have had a fair part of its CPU time. */
int instr_threads_count_busy(void);

/* ---- thread_life.c: threads are noted from their creation ---- */

/* Starts measuring the caller, as index 0, and every thread noted so far. `none_left` is called,
 * without the lock, if all measured threads end while the measurement runs. */
void instr_threads_start(void (*none_left)(void));

/* In a forked child, where the caller is the only thread and measures nothing. */
void instr_threads_forked(void);

/* Measures the calling thread, now or from the start of the measurement. */
void instr_thread_began(enum instr_thread_kind kind);

#endif
