/* Who is calling, without a system call: reads and signal handlers cannot afford one. */
#ifndef INSTR_COUNTERS_CALLER_H
#define INSTR_COUNTERS_CALLER_H

#include <sys/types.h>

/* 0 until this thread calls instr_caller_tid, and again after a fork. */
extern __thread pid_t instr_caller_known_tid
    __attribute__((tls_model("initial-exec"), visibility("hidden")));

/* Safe in a signal handler. */
pid_t instr_caller_tid(void);

/* How many forks lie between the first process and this one. Safe in a signal handler. */
unsigned instr_caller_generation(void);

/* Call it before either of the above. */
void instr_caller_watch_forks(void);

#endif
