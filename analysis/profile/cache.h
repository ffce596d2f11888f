/* Keeps what was merged on the fly, so that the next command on the run need not merge again. It is
 * private to the user and apart from the run, as a profile holds source text. */
#ifndef INSTR_PROFILE_CACHE_H
#define INSTR_PROFILE_CACHE_H

#include "merge/options.h"
#include "store/folder.h"
#include "store/store.h"

/* Where the profile belongs that this instr makes of the run's files, as they now are, with these
 * options. Pooled; NULL if there is no folder to keep it in. */
const char *cache_path(const struct run_files *run, const struct profile_options *options);

/* NULL unless it is there, and the binaries and sources are as they were. */
store *cache_open(const char *path);

/* Removes the other profiles that are old, or for which there is no room. */
void cache_trim(const char *newest);

#endif
