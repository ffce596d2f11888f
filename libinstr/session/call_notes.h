/* The notes among a thread's MPI records: its time off the CPU, and the paths of some calls. */
#ifndef INSTR_SESSION_CALL_NOTES_H
#define INSTR_SESSION_CALL_NOTES_H

#include "session/state.h"

/* From any thread, when that one's measurement begins or a pause ends. */
void instr_call_notes_resume(struct instr_thread_slot *slot);

#endif
