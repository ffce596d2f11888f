/* A set's overflows: what the caller asks for, and arming that in the kernel. */
#ifndef INSTR_COUNTERS_OVERFLOW_H
#define INSTR_COUNTERS_OVERFLOW_H

#include "counters/set.h"

/* Replaces an event's watch; NULL removes it. On failure the caller still owns its `user`. */
int instr_overflow_install(instr_set *set, int event, const struct instr_watch *watch);
void instr_overflow_forget(struct instr_watch *watch);

bool instr_overflow_is_used(const instr_set *set);
bool instr_overflow_targets_own_thread(const instr_set *set);
bool instr_overflow_can_interrupt(const instr_set *set, const struct instr_set_event *event);

/* The steps of opening a set, in order. If an event will not open to interrupt, it may fall back.
 */
int instr_overflow_choose_delivery(const instr_set *set, struct instr_set_event *event);
void instr_overflow_adjust_attr(const instr_set *set, const struct instr_set_event *event,
                                struct perf_event_attr *attr);
bool instr_overflow_fall_back(struct instr_set_event *event);
int instr_overflow_arm(instr_set *set);

/* Once it returns, no handler of the set's runs. Accepts a set that is half armed. */
void instr_overflow_disarm(instr_set *set);

void instr_overflow_run_timers(const instr_set *set, bool run);

/* Puts each next overflow a full threshold past the latest reset. */
void instr_overflow_restart(instr_set *set);

#endif
