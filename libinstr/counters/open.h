/* Opens a stopped set's events in the kernel, in as few groups as will run. */
#ifndef INSTR_COUNTERS_OPEN_H
#define INSTR_COUNTERS_OPEN_H

#include "counters/set.h"

/* Closes everything and opens it anew, at 0. On failure nothing is open. */
int instr_set_reopen(instr_set *set);

/* Reopens once a failed change has been undone, keeping that failure's text. Returns `error`. */
int instr_set_restore(instr_set *set, int error);

/* Opens the event that was just appended. On failure the set is as it was without that event. */
int instr_set_open_last(instr_set *set);

void instr_set_close(instr_set *set);

#endif
