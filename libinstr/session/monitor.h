/* The monitor thread. It wakes a few times a second, or as often as a plugin asks, to look at the
 * program's threads from outside. It has a table of descriptors of its own. */
#ifndef INSTR_SESSION_MONITOR_H
#define INSTR_SESSION_MONITOR_H

#include <stdbool.h>
#include <stdint.h>

/* Without the thread, there are no rounds and suspensions go unnoticed. */
void instr_monitor_start(void);

/* Ends it, and waits for that. */
void instr_monitor_stop(void);

/* instr_sampling_service.monitor. */
bool instr_monitor_set_round(int64_t (*round)(int64_t now_ns));

#endif
