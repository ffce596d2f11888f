#ifndef INSTR_COUNTERS_BUFFER_H
#define INSTR_COUNTERS_BUFFER_H

#include <linux/perf_event.h>

/* For every counter of a set that has a buffer: a group shares its clock and its format. */
void instr_buffer_adjust_attr(struct perf_event_attr *attr);

#endif
