/* Walks a thread's Python frames. */
#ifndef INSTR_PLUGINS_PYTHON_FRAMES_H
#define INSTR_PLUGINS_PYTHON_FRAMES_H

#include "python/layouts.h"

#include <instr/plugin.h>
#include <stdbool.h>

/* `code_type` is the address of PyCode_Type. False if out of memory. */
bool instr_python_frames_start(const instr_host *host, const struct python_layout *layout,
                               uintptr_t code_type);

/* As instr_runtime.frames, from a PyThreadState. The interpreter may be in the middle of changing
 * them, so the kernel does all the reading. None if that state is not the thread's. */
size_t instr_python_frames(uintptr_t state, pthread_t thread, instr_runtime_frame *frames,
                           size_t room);

/* The state of a thread, among those that are younger than `oldest`; or 0. */
uintptr_t instr_python_state_of(uintptr_t oldest, pthread_t thread);

/* As instr_runtime.caller. The calling thread's frames stand still during a call that Python has
 * made, and are read in place. */
uintptr_t instr_python_caller(uintptr_t state);

#endif
