/* Named, nested regions. The public functions are in <instr/instr.h>. */
#ifndef INSTR_SESSION_REGIONS_H
#define INSTR_SESSION_REGIONS_H

#include "session/state.h"

bool instr_regions_declare(void);

/* Copies a thread's totals into core/regions, with the time so far of those still open. Under the
 * session's lock, on any thread. `mpi_ticks` is its time in MPI so far. */
void instr_regions_publish(struct instr_thread_slot *slot, int64_t mpi_ticks);

/* Closes what the calling thread, which is ending, has left open. */
void instr_regions_abandon(struct instr_thread_slot *slot);

#endif
