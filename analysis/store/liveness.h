#ifndef INSTR_STORE_LIVENESS_H
#define INSTR_STORE_LIVENESS_H

#include "store/rank_file.h"

#include <sys/stat.h>

/* Whether the rank whose unfinished journal was read from `path` was still running then. On its own
 * host that is known; from another, it is taken to run until its next flush is well overdue.
 * `before` is the file's status from before the reading. */
bool journal_is_live(const char *path, const struct stat *before, const struct rank_data *data);

#endif
