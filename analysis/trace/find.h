/* The traces of a profile's ranks, which stay in files of their own. */
#ifndef INSTR_TRACE_FIND_H
#define INSTR_TRACE_FIND_H

#include "profile/profile.h"
#include "trace/file.h"

/* Whether any rank was traced. */
bool trace_was_taken(profile *run);

/* As trace_open. It looks where the merge saw the rank's file. A stored profile may have moved with
 * its run, so it then tries each end of that path in the profile's folder. */
int trace_find(profile *run, int rank, struct trace_file *file);

/* Every pass through a region, with the columns of core/region_events that place and name it. One
 * that is still open ends with the trace. */
struct table *trace_regions(struct trace_file *file);

#endif
