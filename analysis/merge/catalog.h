/* Which tables the ranks have, with which columns and how many rows. */
#ifndef INSTR_MERGE_CATALOG_H
#define INSTR_MERGE_CATALOG_H

#include "merge/packet.h"

struct catalog_entry {
    struct table *schema;
    size_t *widths;      /* as layout_measure gives them */
    struct table *index; /* a TABLE_INDEX */
};

/* Start one as all zeros. A worker's has an entry for each distinct set of columns under a name, in
 * the order met; the coordinator's has one for each name. */
struct catalog {
    struct catalog_entry *entries;
    size_t count, capacity;
};

void catalog_note(struct catalog *catalog, const struct table *table, int64_t rank);
void catalog_pack(const struct catalog *catalog, struct packet *packet);

/* Unites a worker's entries with the coordinator's by column name, behind a first column "rank".
 * Those that cannot be united with the lowest rank's are added to `problems`. */
void catalog_absorb(struct catalog *catalog, struct packet *packet, struct table *problems);

/* Sorts the entries by name, keeps one rank a host in per-node tables, and places each rank's
 * rows. `ranks` is a TABLE_RANKS with a row for every rank. */
void catalog_settle(struct catalog *catalog, const struct table *ranks);

size_t catalog_row_count(const struct catalog_entry *entry);
void catalog_clear(struct catalog *catalog);

#endif
