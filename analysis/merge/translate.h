#ifndef INSTR_MERGE_TRANSLATE_H
#define INSTR_MERGE_TRANSLATE_H

#include "merge/paths.h"
#include "store/rank_file.h"

/* Turns a rank's address and stack cells into numbers of `paths`. instr's own frames are left out,
 * and a stack inside an MPI call ends with that MPI function, unless `mpi_internals` keeps what
 * lies below. Cells that make no sense get a marker. */
void translate_rank(struct rank_data *data, struct paths *paths, bool mpi_internals);

#endif
