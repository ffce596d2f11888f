/* The coordinator's side of the second pass: the datasets, and the reducers of all workers. */
#ifndef INSTR_MERGE_OUTPUTS_H
#define INSTR_MERGE_OUTPUTS_H

#include "merge/catalog.h"
#include "merge/code.h"
#include "store/store.h"

typedef struct outputs outputs;

/* Borrows its arguments. The object is made even on failure. These return 0 or an instr_error. */
int outputs_create(store *file, const struct catalog *catalog, const struct code *code,
                   outputs **created);
void outputs_destroy(outputs *self);

/* The plan for the next worker, whose ranks go up to `last_rank` and whose paths `map` takes to
 * those that the code was built from. */
void outputs_pack_plan(outputs *self, const struct paths_map *map, int64_t last_rank,
                       struct packet *packet);

int outputs_take_chunk(outputs *self, struct packet *packet);

/* From each worker in turn. */
int outputs_take_results(outputs *self, struct packet *packet);

/* Writes the indexes, summaries, code and sources. */
int outputs_finish(outputs *self);

#endif
