/* Gives what an earlier release stored the tables that this one reads. Nothing stored is dropped or
 * changed, and no other code knows the old tables. */
#ifndef INSTR_STORE_MIGRATE_H
#define INSTR_STORE_MIGRATE_H

#include "store/rank_file.h"

void migrate_rank(struct rank_data *data);

enum { MOST_MIGRATED_TABLES = 2 };

/* Returns how many tables the profile gains, which the caller takes over. `rank_time` is the run's
 * time multiplied by its ranks. */
size_t migrate_profile(store *file, double rank_time, struct table *gained[MOST_MIGRATED_TABLES]);

#endif
