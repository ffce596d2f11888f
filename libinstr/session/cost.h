/* core/cost: what instr itself has cost this rank. It is far below the noise of timing two runs, so
 * it is counted instead. */
#ifndef INSTR_SESSION_COST_H
#define INSTR_SESSION_COST_H

#include "session/state.h"

bool instr_cost_declare(void);

/* At the end of the start. */
void instr_cost_started(void);

/* Adds what a thread has done since the last time. Under the session's lock. */
void instr_cost_of_thread(struct instr_thread_slot *slot);

/* Adds what the caller, one of instr's own threads, has used since the last time. */
void instr_cost_of_background(int flushes);

#endif
