/* Each thread's buffer of MPI records. The thread appends without a lock. Whoever hands records to
 * the plugins holds the buffer's lock, so those need none of their own. */
#ifndef INSTR_SESSION_RECORDS_H
#define INSTR_SESSION_RECORDS_H

#include "session/state.h"

/* The plugins' last batch before a flush. With `is_last` they get no more of this thread's. */
void instr_records_flush(struct instr_thread_slot *slot, bool is_last);

#endif
