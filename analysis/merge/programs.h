/* Which ranks ran which program, in a job of several. */
#ifndef INSTR_MERGE_PROGRAMS_H
#define INSTR_MERGE_PROGRAMS_H

#include "store/table.h"

/* What each rank was launched as, in rank order. */
struct table *launches_create(void);

/* `info` is the rank's core/info, or NULL. `build_id` is its program's, or "". */
void launches_add(struct table *launches, int64_t rank, const char *host, const struct table *info,
                  const char *build_id);

/* A new TABLE_PROGRAMS. */
struct table *programs_of(const struct table *launches);

#endif
