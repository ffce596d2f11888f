/* The rank's trace file; see docs/reference/journal.md. It has a thread of its own, which exists
 * only while a plugin traces: the worker may be busy with the journal for too long. Without such a
 * plugin, all of these do nothing. */
#ifndef INSTR_SESSION_TRACE_FILE_H
#define INSTR_SESSION_TRACE_FILE_H

#include "session/output.h"

#include <stdbool.h>

/* Offers the service of <instr/service_trace.h>. */
void instr_trace_provide(void);

/* Whether a plugin traces. Nothing is written before the first instr_trace_commit. */
bool instr_trace_is_open(void);

/* For the worker, after each attempt to write the journal, with its errno. Waits until the trace
 * has caught up; after the last, also for the thread's end. */
void instr_trace_commit(const struct instr_output *output, int journal_error, bool is_last);

/* Whether it has ended early, and instr_trace_warn has yet to say so. */
bool instr_trace_has_warning(void);
void instr_trace_warn(void);

#endif
