#ifndef INSTR_STORE_LIVENESS_H
#define INSTR_STORE_LIVENESS_H

#include "store/rank_file.h"

/* Whether the rank whose unfinished journal is at `path` still runs. On its own host that is known;
 * from another, it is taken to run until its next flush is well overdue. */
bool journal_is_live(const char *path, const struct rank_data *data);

#endif
