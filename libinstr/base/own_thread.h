/* Threads of instr's own. They are not measured, and block every signal. */
#ifndef INSTR_BASE_OWN_THREAD_H
#define INSTR_BASE_OWN_THREAD_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

/* Bracket instr's own work on a thread, and nest. Meanwhile the thread cannot be cancelled, its
 * floating-point state is kept aside, threads that it makes are not measured, and the measurement
 * does not follow what a hook asks of it. */
void instr_own_work_begin(void);
void instr_own_work_end(void);
bool instr_is_in_own_work(void);

/* Fixes the room that the program's thread-local variables take of each stack. It needs the
 * loader's lock, which instr_own_thread_create must not. */
void instr_own_threads_prepare(void);

/* A joinable thread with `stack_size` bytes to use, whatever `ulimit -s` is. Returns 0 or an errno.
 */
int instr_own_thread_create(pthread_t *thread, size_t stack_size, void *(*routine)(void *),
                            void *argument);

/* Such a thread calls it first. */
void instr_own_thread_enter(void);

/* The CPU time of those that are alive. */
int64_t instr_own_threads_cpu_ns(void);

#endif
