#ifndef INSTR_COUNTERS_READ_H
#define INSTR_COUNTERS_READ_H

#include "counters/set.h"

/* One tally for each event; without plugins, theirs are not measured. Trusts the descriptors, and
 * leaves no text for instr_last_error. Safe in a signal handler, but may change errno. */
int instr_set_tally(instr_set *set, struct instr_tally *tallies, bool with_plugins);

/* Looks at every descriptor, and notes a loss in the set. Safe in a signal handler. */
bool instr_set_is_sound(instr_set *set);

/* instr_set_check, and then instr_set_tally with a text for its failure. */
int instr_set_tally_checked(instr_set *set, struct instr_tally *tallies);

/* What the event has counted from its latest reset up to `tally`. Safe in a signal handler. */
instr_reading instr_set_event_reading(struct instr_set_event *event, struct instr_tally tally);

#endif
