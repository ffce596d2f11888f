/* What the files behind profile.h share. */
#ifndef INSTR_PROFILE_PRIVATE_H
#define INSTR_PROFILE_PRIVATE_H

#include "merge/tables.h"
#include "profile/profile.h"

/* What has been read under one table's name. */
struct cached_table {
    const char *name;
    bool tried_dataset, tried_index, tried_summary, tried_totals;
    dataset *dataset;
    struct table *whole, *index, *totals;
    struct summary *summary;
    struct cached_table *next;
};

struct profile {
    store *file;
    bool is_uncommitted;
    const char *failure;
    const char *cache_path; /* if it was read from the cache */
    struct profile_run run;
    struct profile_rank *ranks;
    struct cached_table *cache;
    const char **names;
    struct profile_code code;
    struct profile_programs programs;
    struct table *sources;
    struct table *by_thread[2]; /* TABLE_SAMPLER_PROFILE and TABLE_SAMPLER_BLOCKED over all ranks */
    uint8_t *node_owners;       /* see foreign.c */
    bool knows_foreign_time, has_own_time, has_bypassed_time, has_openmp_time;
};

/* Notes instr_last_error as the failure, unless `status` is 0 or says that the table is absent.
 * Returns whether it was 0. */
bool profile_check(profile *self, int status);

/* Reads one of the profile's own tables, with its columns checked; NULL on failure. */
struct table *profile_read_own(profile *self, enum own_table which, const char *prefix,
                               const char *name);

void profile_clear_cache(profile *self);
void profile_clear_code(profile *self);

#endif
