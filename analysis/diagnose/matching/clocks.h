/* What the alignments of windows and of traces share. */
#ifndef INSTR_DIAGNOSE_MATCHING_CLOCKS_H
#define INSTR_DIAGNOSE_MATCHING_CLOCKS_H

#include "diagnose/matching/timeline.h"

/* How soon after its sending a message is taken to arrive, and by how much that varies. */
#define CLOCKS_LATENCY_NS 3e3
#define CLOCKS_JITTER_NS 5e3

/* By collective: the call of the member that came last. The caller frees it. */
int32_t *clocks_last_members(const struct timeline *timeline);

/* The call without which the operation could not have ended, if one is known. */
int32_t clocks_needed_call(const struct timeline *timeline, const struct operation *operation,
                           const int32_t *last);

/* For traces. */
void clocks_fit_drift(struct timeline *timeline);

#endif
