/* Reads a thread's stack: directly where it is certain to be mapped, and through the kernel
 * anywhere else, as on a coroutine's or an alternate signal stack. Safe in a signal handler. */
#ifndef INSTR_UNWIND_STACK_H
#define INSTR_UNWIND_STACK_H

#include "unwind/memory.h"
#include "unwind/unwind.h"

/* A program may keep guard pages on its stack. A walk that follows true frames never meets them,
 * but a search does, and so can a walk of a thread that moves. Those read from a copy. */
struct instr_stack_copy {
    uintptr_t start; /* 0 for none */
    uintptr_t words[4096 / sizeof(uintptr_t)];
};

struct instr_stack_reader {
    struct instr_stack_bounds *bounds;
    uintptr_t direct_low, direct_size; /* where a word may start */
    struct instr_stack_copy *copy;     /* NULL to read in place */
    struct instr_span elsewhere;
};

void instr_stack_reader_start(struct instr_stack_reader *reader, struct instr_stack_bounds *bounds,
                              uintptr_t sp);

/* For a walk that goes on at `sp`, which may be on another stack. */
void instr_stack_reader_move(struct instr_stack_reader *reader, uintptr_t sp);

void instr_stack_reader_use_copy(struct instr_stack_reader *reader, struct instr_stack_copy *copy);
bool instr_stack_copy_read(struct instr_stack_copy *copy, uintptr_t address, uintptr_t *word);

__attribute__((no_sanitize("address", "thread"))) static inline bool
instr_stack_read(struct instr_stack_reader *reader, uintptr_t address, uintptr_t *word)
{
    if (address - reader->direct_low < reader->direct_size && address % sizeof *word == 0) {
        if (reader->copy)
            return instr_stack_copy_read(reader->copy, address, word);
        *word = *(const uintptr_t *)address;
        return true;
    }
    return instr_span_read(&reader->elsewhere, address, word, sizeof *word);
}

#endif
