/* Tells the blocked time in which a helper thread merely had nothing to do. A process has many such
 * threads, and their waiting would drown a profile of wall time. */
#ifndef INSTR_MERGE_IDLE_H
#define INSTR_MERGE_IDLE_H

#include "store/rank_file.h"

/* Changes the `wait` of those rows of sampler/blocked to WAIT_IDLE. The callback says whether a
 * stack cell has a frame outside the common libraries. */
void idle_mark(struct rank_data *data, bool (*is_programs)(int64_t stack, void *user), void *user);

#endif
