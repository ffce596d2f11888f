/* core/timeline: the totals of every INSTR_TIMELINE column, flush by flush. */
#ifndef INSTR_SESSION_TIMELINE_H
#define INSTR_SESSION_TIMELINE_H

#include <stdbool.h>

bool instr_timeline_declare(void);

/* On the flusher. The last points survive any thinning. */
void instr_timeline_record(bool last);

#endif
