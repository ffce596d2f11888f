/* Sets with INSTR_SET_YIELD give up their hardware counters, for good, once the program uses any.
 * The kernel would otherwise make both take turns, and few programs scale their counts for that. */
#ifndef INSTR_COUNTERS_YIELD_H
#define INSTR_COUNTERS_YIELD_H

#include "counters/set.h"

/* Whether the set's hardware events have stopped. Safe in a signal handler. */
bool instr_set_has_yielded(const instr_set *set);

/* Around the enabling of a set's groups. Other sets yield to it, or it becomes one that yields. */
void instr_yield_before_start(instr_set *set);
void instr_yield_after_start(const instr_set *set);

/* Before its groups are closed. */
void instr_yield_forget(instr_set *set);

#endif
