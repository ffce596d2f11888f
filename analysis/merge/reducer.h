/* Builds a summary rank by rank. All its sums are integers, so reducers of consecutive shares of
 * the ranks combine into exactly the reducer of them all. */
#ifndef INSTR_MERGE_REDUCER_H
#define INSTR_MERGE_REDUCER_H

#include "merge/packet.h"
#include "store/summary.h"

typedef struct reducer reducer;

/* For rows with the columns of `schema`, grouped by the NULL-ended `keys`; NULL means all its keys
 * but "rank" and "thread". `first_turn` is how many ranks come before this share. */
reducer *reducer_create(const struct table *schema, const char *const *keys, size_t first_turn);
void reducer_destroy(reducer *self);

/* Takes each rank that has the table, in rising order, even with no rows. */
void reducer_add(reducer *self, const struct table *rows, int64_t rank);

/* Appends the packed reducer of the next share. */
void reducer_pack(const reducer *self, struct packet *packet);
void reducer_absorb(reducer *self, struct packet *packet);

/* Destroys a reducer whose `first_turn` was 0. */
struct summary *reducer_finish(reducer *self);

#endif
