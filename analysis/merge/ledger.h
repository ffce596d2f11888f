/* Builds a summary rank by rank. All its sums are integers, so ledgers of consecutive shares of the
 * ranks combine into exactly the ledger of them all. */
#ifndef INSTR_MERGE_LEDGER_H
#define INSTR_MERGE_LEDGER_H

#include "merge/packet.h"
#include "store/summary.h"

typedef struct ledger ledger;

/* For rows with the columns of `schema`, grouped by the NULL-ended `keys`; NULL means all its keys
 * but "rank" and "thread". `first_turn` is how many ranks come before this share. */
ledger *ledger_create(const struct table *schema, const char *const *keys, size_t first_turn);
void ledger_destroy(ledger *self);

/* Takes each rank that has the table, in rising order, even with no rows. */
void ledger_add(ledger *self, const struct table *rows, int64_t rank);

/* Appends the packed ledger of the next share. */
void ledger_pack(const ledger *self, struct packet *packet);
void ledger_absorb(ledger *self, struct packet *packet);

/* Destroys a ledger whose `first_turn` was 0. */
struct summary *ledger_finish(ledger *self);

#endif
