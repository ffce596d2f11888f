/* MPI_Win_post and MPI_Win_start, and the calls that end their epochs. Each target notifies its
 * origins that the epoch is open, and each origin its targets that it is over. */
#ifndef INSTR_MPI_EPOCHS_H
#define INSTR_MPI_EPOCHS_H

#include "invocation.h"

/* After such a call has succeeded. */
void instr_mpi_epoch_changed(const invocation *call) __attribute__((visibility("hidden")));

#endif
