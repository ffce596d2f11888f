/* core/cost: what instr itself has cost this rank. It is below the noise of timing two runs, so
 * the parts are counted and timed instead. */
#ifndef INSTR_SESSION_COST_H
#define INSTR_SESSION_COST_H

#include "session/state.h"

bool instr_cost_declare(void);

/* At the end of the start. */
void instr_cost_started(void);

/* On the sampled thread, when the work on a sample that was taken at `began` is done. */
void instr_cost_of_sample(struct instr_thread_slot *slot, uint64_t began);
void instr_cost_of_signal(struct instr_thread_slot *slot, uint64_t began); /* that took none */

/* When the work at a thread's start or end is done; and to add all that. Under the session's lock.
 */
void instr_cost_of_thread_change(uint64_t began);
void instr_cost_of_threads(void);

/* Adds what a thread has done since the last time. Under the session's lock. */
void instr_cost_of_thread(struct instr_thread_slot *slot);

/* At each flush: adds what instr's own threads have used since the last. */
void instr_cost_of_background(void);

/* On the thread itself, after it has drained its MPI records or added notes to them. The second
 * returns the present ticks. */
void instr_cost_of_drain(struct instr_thread_slot *slot, uint64_t began);
uint64_t instr_cost_of_notes(struct instr_thread_slot *slot, uint64_t began);

#endif
