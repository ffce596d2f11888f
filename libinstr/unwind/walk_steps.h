/* A walk's state and its single steps, which the searches for a lost frame share with it. */
#ifndef INSTR_UNWIND_WALK_STEPS_H
#define INSTR_UNWIND_WALK_STEPS_H

#include "unwind/rules.h"
#include "unwind/walk.h"

struct walk {
    struct instr_registers registers;
    struct instr_rule rule; /* for registers.pc */
    struct instr_rule_lookup lookup;
    struct instr_stack_reader stack;
    struct instr_frames *frames;
    int steps, repeats, tries, peeks;
    bool lacks_registers; /* it began with only the stack pointer */
};

/* Goes from the current frame to the outermost, and says whether it got there. */
bool instr_walk_finish(struct walk *walk);

/* For a walk that has finished: whether its last frame is the thread's true outermost one. */
bool instr_walk_ended_at_root(struct walk *walk);

/* Leaves room for the last marker. */
static inline bool add_cell(struct walk *walk, int64_t cell)
{
    struct instr_frames *frames = walk->frames;
    bool repeated = frames->count && frames->cells[frames->count - 1] == cell;
    walk->repeats = repeated ? walk->repeats + 1 : 0;
    if (walk->repeats >= INSTR_MAX_REPEATS)
        return true;
    if (frames->count == INSTR_MAX_FRAMES - 1)
        return false;
    frames->cells[frames->count++] = cell;
    return true;
}

/* Makes registers.pc the current frame. */
static inline bool enter(struct walk *walk, enum instr_address_kind kind)
{
    uintptr_t pc = walk->registers.pc;
    if (!instr_rule_for(&walk->lookup, pc, kind, &walk->rule)) {
        /* A return address outside all modules is more likely rubbish than generated code. */
        if (kind != INSTR_ADDRESS_RETURN)
            add_cell(walk, INSTR_STACK_NO_MODULE);
        return false;
    }
    bool after_call = kind == INSTR_ADDRESS_RETURN && walk->rule.kind != INSTR_FRAME_SIGNAL;
    return walk->rule.plausible &&
           add_cell(walk, instr_module_cell(walk->rule.module, pc - after_call));
}

static inline bool evaluate(struct walk *walk, struct instr_cfi_place place, uintptr_t cfa,
                            uintptr_t *value)
{
    if (place.kind < INSTR_PLACE_VALUE)
        return false;
    if (place.base == INSTR_BASE_CFA)
        *value = cfa + place.offset;
    else if (walk->registers.known >> place.base & 1)
        *value = walk->registers.value[place.base] + place.offset;
    else
        return false;
    if (place.kind == INSTR_PLACE_VALUE)
        return true;
    if (!instr_stack_read(&walk->stack, *value, value))
        return false;
    *value += place.addend;
    return true;
}

/* Gives the register's bit of `known`, and its value in the caller. */
static inline uint32_t restore(struct walk *walk, int slot, int number, uintptr_t cfa,
                               uintptr_t *value)
{
    struct instr_cfi_place place = walk->rule.layout.saved[slot];
    *value = walk->registers.value[number];
    if (place.kind == INSTR_PLACE_UNCHANGED)
        return walk->registers.known & 1u << number;
    return (uint32_t)evaluate(walk, place, cfa, value) << number;
}

static inline bool leave_frame_at(struct walk *walk, uintptr_t cfa)
{
    struct instr_registers *registers = &walk->registers;
    uintptr_t link, fp, base;
    /* A stack pointer that does not rise means wrong information, or a switch of stacks. */
    if (cfa < registers->value[INSTR_REG_SP] ||
        !evaluate(walk, walk->rule.layout.saved[INSTR_SAVED_LINK], cfa, &link))
        return false;
    link = instr_plain_address(link);
    if (cfa == registers->value[INSTR_REG_SP] && link == registers->pc)
        return false;
    registers->known = restore(walk, INSTR_SAVED_FP, INSTR_REG_FP, cfa, &fp) |
                       restore(walk, INSTR_SAVED_BASE, INSTR_REG_BASE, cfa, &base);
    registers->value[INSTR_REG_FP] = fp;
    registers->value[INSTR_REG_BASE] = base;
    instr_registers_set(registers, INSTR_REG_SP, cfa);
    registers->pc = link;
    struct instr_frames *frames = walk->frames;
    if (frames->hint_count < INSTR_HINTS)
        frames->hints[frames->hint_count++] = (struct instr_hint){link, cfa};
    return enter(walk, INSTR_ADDRESS_RETURN);
}

#endif
