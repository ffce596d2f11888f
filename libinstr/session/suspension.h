/* Time in which the whole process stood still: after SIGSTOP, as under gang scheduling, or in a
 * frozen cgroup. The monitor thread stands still with it, and notices when it wakes too late. */
#ifndef INSTR_SESSION_SUSPENSION_H
#define INSTR_SESSION_SUSPENSION_H

#include <stdint.h>

/* A shorter one goes unnoticed. */
#define INSTR_SHORTEST_SUSPENSION_NS 10000000

/* On the monitor thread, around each sleep. Times are on CLOCK_MONOTONIC; the second returns it. */
void instr_suspension_before_sleep(int64_t due_ns);
int64_t instr_suspension_after_sleep(void);

/* All so far, or INSTR_NOT_MEASURED without a monitor thread. Just after a suspension, this and
 * instr_suspended_since wait a moment for that thread to notice. */
int64_t instr_suspended_ns(void);

/* How much of the time since a reading of ticks the process was suspended, as by SIGSTOP. */
uint64_t instr_suspended_since(uint64_t ticks);

#endif
