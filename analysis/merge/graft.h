/* Hangs a rank's OpenMP workers' rows under the paths that opened their regions. Where a region has
 * several, the logs of samples tell which was open when the workers ran. */
#ifndef INSTR_MERGE_GRAFT_H
#define INSTR_MERGE_GRAFT_H

#include "merge/paths.h"
#include "store/rank_file.h"

/* A worker's stack, an opener, the copy of the first under the second, and the number of the
 * region's body. Stacks of one body have the same openers. Sorted. */
enum { GRAFT_FROM, GRAFT_OPENER, GRAFT_TO, GRAFT_BODY };
struct table *graft_table_create(void);

/* For the first pass, which settles the number of rows: cuts heavy rows into equal ones, so that
 * they can go to different openers. */
void graft_divide_rows(struct rank_data *data, bool (*is_workers)(int64_t stack, void *user),
                       void *user);

typedef struct grafter grafter;

/* Borrows both tables; the second is code/stacks. */
grafter *grafter_create(const struct table *grafts, const struct table *stacks);
void grafter_destroy(grafter *self);

/* Reads a rank's samples, whose stacks `map` makes final. */
void grafter_begin_rank(grafter *self, const struct rank_data *data, const struct paths_map *map);

/* Changes the final stack cells of one of that rank's tables. */
void grafter_apply(grafter *self, struct table *rows);

#endif
