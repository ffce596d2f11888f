/* Context switches for an ordinary user. Their counter needs kernel mode, but anyone may have a
 * record written at each switch, and the amount written tells how many there were. Reading that
 * takes no system call and no descriptor, and works after the thread has exited. */
#ifndef INSTR_COUNTERS_SWITCHES_H
#define INSTR_COUNTERS_SWITCHES_H

#include "counters/places.h"
#include "counters/polled.h"

/* Fills in `polled`, even when it fails; its counter's `close` frees it. Returns an instr_error. */
int instr_switches_open(struct instr_polled *polled, const char *name,
                        const struct instr_places *threads, bool with_children, bool from_exec);

#endif
