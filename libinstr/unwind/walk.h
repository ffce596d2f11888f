#ifndef INSTR_UNWIND_WALK_H
#define INSTR_UNWIND_WALK_H

#include "unwind/machine.h"
#include "unwind/stack.h"

#define INSTR_MAX_FRAMES 512

/* A function that calls itself from one place is kept this many times in a row. */
#define INSTR_MAX_REPEATS 16

#define INSTR_HINTS 48

/* Starts zeroed, and serves one walk after another. */
struct instr_frames {
    size_t count, hint_count;
    /* What the last walk read. The program empties the processor's caches between samples, and
     * these let the next walk fetch most of what it needs at once, not frame by frame. */
    struct instr_hint {
        uintptr_t return_address, sp;
    } hints[INSTR_HINTS];
    int64_t cells[INSTR_MAX_FRAMES]; /* address cells and markers, from the innermost outward */
    struct instr_stack_copy copy;
};

/* Walks the calling thread's stack from `start`. If it does not reach a frame that is declared
 * the outermost, the last cell is INSTR_STACK_INCOMPLETE. Safe in a signal handler; changes errno.
 */
void instr_walk(struct instr_stack_bounds *bounds, const struct instr_registers *start,
                struct instr_frames *frames);

/* The same for another thread, of which the kernel tells only these two registers. For one caller
 * at a time. */
void instr_walk_blocked(struct instr_stack_bounds *bounds, uintptr_t sp, uintptr_t pc,
                        struct instr_frames *frames);

#endif
