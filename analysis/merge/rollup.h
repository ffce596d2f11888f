/* Turns each rank's samples by stack into self and total by function and by node, for their
 * reducers. */
#ifndef INSTR_MERGE_ROLLUP_H
#define INSTR_MERGE_ROLLUP_H

#include "merge/reducer.h"

enum { ROLLUP_FUNCTIONS, ROLLUP_NODES, ROLLUP_REDUCERS };

typedef struct rollup rollup;

void rollup_reducers_create(reducer *reducers[ROLLUP_REDUCERS], size_t first_turn);

/* Borrows the tables code/stacks and code/nodes. */
rollup *rollup_create(const struct table *stacks, const struct table *nodes);
void rollup_destroy(rollup *self);

/* A rank's rows of TABLE_SAMPLER_PROFILE and of TABLE_SAMPLER_BLOCKED, or NULL, with final stack
 * cells. */
struct rank_samples {
    const struct table *sampled, *blocked;
    int64_t time_event;
};

void rollup_add(rollup *self, const struct rank_samples *samples, int64_t rank,
                reducer *reducers[ROLLUP_REDUCERS]);

#endif
