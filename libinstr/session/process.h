/* core/process: the process's time that lies outside the measurement, or outside its threads. */
#ifndef INSTR_SESSION_PROCESS_H
#define INSTR_SESSION_PROCESS_H

#include <stdbool.h>
#include <stdint.h>

/* When the library is loaded. */
void instr_process_note_start(void);
void instr_process_forked(void);

/* `init_ns` is what MPI's start took, or INSTR_NOT_MEASURED. */
bool instr_process_declare(int64_t init_ns);

/* Right after the threads' usage was read. `counts` says whether the time since
 * the last call was measured. */
void instr_process_update(bool counts);

/* On an fd thread, at the end: adds the children of a thread that nobody has waited for yet. */
void instr_process_add_living_children(int tid);

void instr_process_note_finalize(int64_t ns);

#endif
