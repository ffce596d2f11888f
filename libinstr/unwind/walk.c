#include "unwind/walk.h"

#include "unwind/search.h"
#include "unwind/walk_steps.h"

/* These bound the time that a sample can take. */
#define MAX_STEPS 20000
#define STEPS_ELSEWHERE 32 /* for a frame off the thread's stack, as it takes system calls */

static bool leave_signal_frame(struct walk *walk)
{
    if (!instr_registers_of_signal_frame(&walk->registers, &walk->stack.elsewhere,
                                         walk->registers.value[INSTR_REG_SP]))
        return false;
    instr_stack_reader_move(&walk->stack, walk->registers.value[INSTR_REG_SP]);
    return enter(walk, INSTR_ADDRESS_INSTRUCTION);
}

static bool is_in_unknown_register(const struct walk *walk, struct instr_cfi_place place)
{
    return place.kind >= INSTR_PLACE_VALUE && place.base < INSTR_REGISTERS &&
           !(walk->registers.known >> place.base & 1);
}

bool instr_walk_finish(struct walk *walk)
{
    while (walk->steps < MAX_STEPS && walk->rule.kind != INSTR_FRAME_UNDESCRIBED) {
        const struct instr_frame_layout *layout = &walk->rule.layout;
        uintptr_t cfa;
        walk->steps += walk->stack.direct_size ? 1 : STEPS_ELSEWHERE;
        if (walk->rule.kind == INSTR_FRAME_SIGNAL) {
            /* Earlier samples leave whole signal frames behind, which would fool a search. */
            if (walk->tries || !leave_signal_frame(walk))
                return false;
        } else if (layout->saved[INSTR_SAVED_LINK].kind == INSTR_PLACE_UNDEFINED) {
            return true;
        } else if (!evaluate(walk, layout->cfa, 0, &cfa)) {
            return walk->lacks_registers && is_in_unknown_register(walk, layout->cfa) &&
                   instr_search_for_frame_end(walk);
        } else if (!INSTR_CALL_PUSHES && walk->lacks_registers &&
                   is_in_unknown_register(walk, layout->saved[INSTR_SAVED_LINK])) {
            return instr_search_for_frame_record(walk, cfa);
        } else if (!leave_frame_at(walk, cfa)) {
            return false;
        }
    }
    return false;
}

/* Left-over words can lead to a stale copy of the outermost frame, but that lies below the true
 * one. */
bool instr_walk_ended_at_root(struct walk *walk)
{
    uintptr_t sp = walk->registers.value[INSTR_REG_SP], *root = &walk->stack.bounds->root;
    if (sp - walk->stack.direct_low >= walk->stack.direct_size)
        return true; /* on some other stack */
    if (sp < __atomic_load_n(root, __ATOMIC_RELAXED))
        return false;
    __atomic_store_n(root, sp, __ATOMIC_RELAXED);
    return true;
}

static void walk_from(struct instr_stack_bounds *bounds, const struct instr_registers *start,
                      struct instr_frames *frames, bool is_own_thread)
{
    struct walk walk = {.registers = *start,
                        .lookup.epoch = instr_modules_epoch(),
                        .frames = frames,
                        .lacks_registers = !is_own_thread};
    for (size_t i = 0; i < frames->hint_count; i++) {
        instr_rule_prefetch(frames->hints[i].return_address);
        __builtin_prefetch((const void *)(frames->hints[i].sp - sizeof(uintptr_t)));
    }
    frames->count = frames->hint_count = 0;
    instr_stack_reader_start(&walk.stack, bounds, start->value[INSTR_REG_SP]);
    if (!is_own_thread)
        instr_stack_reader_use_copy(&walk.stack, &frames->copy);
    bool complete =
        enter(&walk, is_own_thread ? INSTR_ADDRESS_RUNNING : INSTR_ADDRESS_INSTRUCTION) &&
        INSTR_CAN_UNWIND &&
        (walk.rule.kind == INSTR_FRAME_UNDESCRIBED ? instr_search_for_caller(&walk, start)
                                                   : instr_walk_finish(&walk));
    if (complete)
        instr_walk_ended_at_root(&walk);
    else
        frames->cells[frames->count++] = INSTR_STACK_INCOMPLETE;
}

void instr_walk(struct instr_stack_bounds *bounds, const struct instr_registers *start,
                struct instr_frames *frames)
{
    walk_from(bounds, start, frames, true);
}

void instr_walk_blocked(struct instr_stack_bounds *bounds, uintptr_t sp, uintptr_t pc,
                        struct instr_frames *frames)
{
    struct instr_registers start = {pc};
    instr_registers_set(&start, INSTR_REG_SP, sp);
    walk_from(bounds, &start, frames, false);
}
