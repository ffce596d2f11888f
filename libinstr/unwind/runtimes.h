/* Puts the frames of interpreted code in place of the interpreter's own. */
#ifndef INSTR_UNWIND_RUNTIMES_H
#define INSTR_UNWIND_RUNTIMES_H

#include "unwind/walk.h"

#define INSTR_MAX_RUNTIME_FRAMES 256

/* Room for one thread at a time to work in. */
struct instr_splice {
    instr_runtime_frame frames[INSTR_MAX_RUNTIME_FRAMES];
    int64_t cells[INSTR_MAX_FRAMES];
};

/* While plugins start. Returns 0 or an instr_error. */
int instr_runtimes_add(const instr_runtime *runtime);
bool instr_runtimes_exist(void);

/* Safe in a signal handler. */
void instr_runtimes_splice(const instr_thread *thread, bool is_own_thread,
                           struct instr_frames *frames, struct instr_splice *room);

#endif
