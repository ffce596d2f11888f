/* What the loaders of windows and of traces share. */
#ifndef INSTR_DIAGNOSE_MATCHING_LOADING_H
#define INSTR_DIAGNOSE_MATCHING_LOADING_H

#include "diagnose/matching/timeline.h"

/* The notes and operations that have come since the last call. */
struct pending {
    struct {
        double start, time;
        int64_t operation;
    } notes[8];
    size_t note_count, first_operation;
    bool begins_window;
};

/* Adds a row of WAITS_WINDOWS to the last thread. `bytes`, sent and received, may be NULL. */
void timeline_add_row(struct timeline *self, struct pending *pending, int64_t *cells,
                      const int64_t *bytes);

/* Once all of a thread's rows are in. */
void timeline_end_thread(struct timeline *self, const struct pending *pending);

/* Of the ranks that are `wanted`, or of all for NULL. */
void timeline_load_windows(struct timeline *self, const bool *wanted);

enum trace_outcome { TRACE_IS_WHOLE, TRACE_IS_CUT, TRACE_IS_ABSENT, TRACE_IS_TOO_LONG };

/* Stops once the timeline has `most` calls and operations. If the trace is cut or absent,
 * `trace_problem` says so, unless it tells of another rank already. */
enum trace_outcome timeline_load_trace(struct timeline *self, int rank, size_t most);

#endif
