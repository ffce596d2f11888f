/* Hangs a rank's OpenMP workers' rows under the paths that opened their regions. Where a region has
 * several, the logs of samples tell which was open when the workers ran. */
#ifndef INSTR_MERGE_REPARENT_H
#define INSTR_MERGE_REPARENT_H

#include "merge/paths.h"
#include "store/rank_file.h"

/* A worker's stack, an opener, the copy of the first under the second, and the number of the
 * region's body. Stacks of one body have the same openers. Sorted. */
enum { REPARENT_FROM, REPARENT_OPENER, REPARENT_TO, REPARENT_BODY };
struct table *reparent_table_create(void);

/* For the first pass, which settles the number of rows: cuts heavy rows into equal ones, so that
 * they can go to different openers. */
void reparent_divide_rows(struct rank_data *data, bool (*is_workers)(int64_t stack, void *user),
                          void *user);

typedef struct reparenter reparenter;

/* Borrows both tables; the second is code/stacks. */
reparenter *reparenter_create(const struct table *reparentings, const struct table *stacks);
void reparenter_destroy(reparenter *self);

/* Reads a rank's samples, whose stacks `map` makes final. */
void reparenter_begin_rank(reparenter *self, const struct rank_data *data,
                           const struct paths_map *map);

/* Changes the final stack cells of one of that rank's tables. */
void reparenter_apply(reparenter *self, struct table *rows);

#endif
