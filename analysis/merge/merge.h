/* Merges a run's files into a profile. pool.h describes the way. */
#ifndef INSTR_MERGE_MERGE_H
#define INSTR_MERGE_MERGE_H

#include "merge/options.h"
#include "merge/pool.h"
#include "store/folder.h"
#include "store/store.h"

/* Fills `output`, a fresh STORE_PROFILE. With a NULL pool it forks its own. Files that cannot be
 * used are recorded, and are no failure unless all are such. Returns 0 or an instr_error. */
int merge_run(const struct run_files *run, const struct profile_options *options,
              struct worker_pool *pool, store *output);

#endif
