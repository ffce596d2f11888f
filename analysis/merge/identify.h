#ifndef INSTR_MERGE_IDENTIFY_H
#define INSTR_MERGE_IDENTIFY_H

#include "merge/reader.h"
#include "store/folder.h"

/* Decides which run a folder holds by a vote among a few of its files, so that a stray one from
 * another run cannot pass for it. Fails if no file can be read. */
int identify_run(const struct run_files *run, struct run_identity *identity);

#endif
