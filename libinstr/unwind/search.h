/* Searches of the stack, for where unwind information or a register is missing. Each finishes the
 * walk from what it finds, and says whether that reached the outermost frame. */
#ifndef INSTR_UNWIND_SEARCH_H
#define INSTR_UNWIND_SEARCH_H

#include "unwind/walk_steps.h"

/* For a leaf without unwind information. */
bool instr_search_for_caller(struct walk *walk, const struct instr_registers *leaf);

/* For a frame of a blocked thread that is addressed by its frame pointer. */
bool instr_search_for_frame_end(struct walk *walk);

/* For a leaf of a blocked thread whose return address is only in a register. */
bool instr_search_for_frame_record(struct walk *walk, uintptr_t cfa);

#endif
