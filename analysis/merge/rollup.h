/* Turns each rank's samples by stack into self and total by function and by node, for their
 * ledgers. */
#ifndef INSTR_MERGE_ROLLUP_H
#define INSTR_MERGE_ROLLUP_H

#include "merge/ledger.h"

enum { ROLLUP_FUNCTIONS, ROLLUP_NODES, ROLLUP_LEDGERS };

typedef struct rollup rollup;

void rollup_ledgers_create(ledger *ledgers[ROLLUP_LEDGERS], size_t first_turn);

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
                ledger *ledgers[ROLLUP_LEDGERS]);

#endif
