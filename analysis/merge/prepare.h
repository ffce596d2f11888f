/* All of the merge that needs only one rank's data. */
#ifndef INSTR_MERGE_PREPARE_H
#define INSTR_MERGE_PREPARE_H

#include "merge/options.h"
#include "merge/paths.h"
#include "store/rank_file.h"

/* Thins its logs to its share among `rank_count`, adds "profile/activity", translates its cells
 * into `paths`, and leaves out the tables that the profile does not keep. */
void prepare_rank(struct rank_data *data, struct paths *paths,
                  const struct profile_options *options, size_t rank_count);

#endif
