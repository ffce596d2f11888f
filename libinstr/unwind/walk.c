#include "unwind/walk.h"

#include "unwind/rules.h"

/* These bound the time that a sample can take. */
#define MAX_STEPS 20000
#define STEPS_ELSEWHERE 32 /* for a frame off the thread's stack, as it takes system calls */
#define MAX_SEARCH_BYTES (INSTR_CALL_PUSHES ? 128 * 1024 : 512)
#define MAX_SEARCH_BYTES_ELSEWHERE 1024
#define MAX_TRIES 48
#define SAVED_REGISTER_BYTES 128
#define MAX_FRAME_BYTES (1 << 20)
#define MAX_PEEKS 1024
#define MAX_MISSES 1024
#define FREE_SEARCHES 4
#define NEGLIGIBLE_COST 16
#define KNOWN_FRAMES 251

struct walk {
    struct instr_registers registers;
    struct instr_rule rule; /* for registers.pc */
    struct instr_rule_lookup lookup;
    struct instr_stack_reader stack;
    struct instr_frames *frames;
    int steps, repeats, tries, peeks;
    bool lacks_registers; /* it began with only the stack pointer */
};

/* Leaves room for the last marker. */
static bool add_cell(struct walk *walk, int64_t cell)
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
static bool enter(struct walk *walk, enum instr_address_kind kind)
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

static bool leave_signal_frame(struct walk *walk)
{
    if (!instr_registers_of_signal_frame(&walk->registers, &walk->stack.elsewhere,
                                         walk->registers.value[INSTR_REG_SP]))
        return false;
    instr_stack_reader_move(&walk->stack, walk->registers.value[INSTR_REG_SP]);
    return enter(walk, INSTR_ADDRESS_INSTRUCTION);
}

static bool search_for_frame_end(struct walk *walk);
static bool search_for_frame_record(struct walk *walk, uintptr_t cfa);

static bool is_in_unknown_register(const struct walk *walk, struct instr_cfi_place place)
{
    return place.kind >= INSTR_PLACE_VALUE && place.base < INSTR_REGISTERS &&
           !(walk->registers.known >> place.base & 1);
}

/* Goes from the current frame to the outermost, and says whether it got there. */
static bool finish(struct walk *walk)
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
                   search_for_frame_end(walk);
        } else if (!INSTR_CALL_PUSHES && walk->lacks_registers &&
                   is_in_unknown_register(walk, layout->saved[INSTR_SAVED_LINK])) {
            return search_for_frame_record(walk, cfa);
        } else if (!leave_frame_at(walk, cfa)) {
            return false;
        }
    }
    return false;
}

/* For a walk that has ended. Left-over words can lead to a stale copy of the outermost frame, but
 * that lies below the true one. */
static bool ended_at_root(struct walk *walk)
{
    uintptr_t sp = walk->registers.value[INSTR_REG_SP], *root = &walk->stack.bounds->root;
    if (sp - walk->stack.direct_low >= walk->stack.direct_size)
        return true; /* on some other stack */
    if (sp < __atomic_load_n(root, __ATOMIC_RELAXED))
        return false;
    __atomic_store_n(root, sp, __ATOMIC_RELAXED);
    return true;
}

/* A call that names a described function did not lead to an undescribed one: the address is left
 * over from earlier. */
static bool may_have_called_leaf(struct walk *walk)
{
    struct instr_rule callee;
    return !walk->rule.callee ||
           (instr_rule_for(&walk->lookup, walk->registers.pc + walk->rule.callee,
                           INSTR_ADDRESS_INSTRUCTION, &callee) &&
            callee.kind == INSTR_FRAME_UNDESCRIBED);
}

static bool finish_from(struct walk *walk, const struct instr_registers *leaf, uintptr_t link,
                        uintptr_t sp, uintptr_t fp, bool *is_caller)
{
    walk->registers.pc = link;
    walk->registers.known = 0;
    instr_registers_set(&walk->registers, INSTR_REG_SP, sp);
    instr_registers_set(&walk->registers, INSTR_REG_FP, fp);
    instr_registers_set(&walk->registers, INSTR_REG_BASE, leaf->value[INSTR_REG_BASE]);
    walk->tries++;
    *is_caller = add_cell(walk, INSTR_STACK_SEARCHED) && enter(walk, INSTR_ADDRESS_RETURN) &&
                 may_have_called_leaf(walk);
    if (*is_caller && finish(walk) && ended_at_root(walk))
        return true;
    walk->frames->count = 1;
    instr_stack_reader_move(&walk->stack, leaf->value[INSTR_REG_SP]);
    return false;
}

/* `sp` is what the caller's stack pointer would be. A leaf that uses the frame pointer for
 * something else has saved it a little below that. */
static bool try_caller(struct walk *walk, const struct instr_registers *leaf, uintptr_t link,
                       uintptr_t sp)
{
    bool is_caller;
    if (finish_from(walk, leaf, link, sp, leaf->value[INSTR_REG_FP], &is_caller))
        return true;
    for (uintptr_t at = sp - sizeof sp, fp;
         is_caller && at >= leaf->value[INSTR_REG_SP] && sp - at <= SAVED_REGISTER_BYTES;
         at -= sizeof sp)
        if (instr_stack_read(&walk->stack, at, &fp) && fp >= sp && fp < walk->stack.bounds->high &&
            finish_from(walk, leaf, link, sp, fp, &is_caller))
            return true;
    return false;
}

/* The assembly kernels of BLAS libraries have no unwind information, but they call nothing. Looks
 * for the nearest place on the stack from which a caller leads all the way to the outermost frame.
 * Only one in the leaf's own library counts, unless it is where the call itself left it. */
static bool search_for_caller(struct walk *walk, const struct instr_registers *leaf)
{
    const struct instr_module *module = walk->rule.module;
    uintptr_t sp = leaf->value[INSTR_REG_SP], reach = MAX_SEARCH_BYTES;
    if (!walk->stack.direct_size && reach > MAX_SEARCH_BYTES_ELSEWHERE)
        reach = MAX_SEARCH_BYTES_ELSEWHERE;
    instr_stack_reader_use_copy(&walk->stack, &walk->frames->copy);
    uintptr_t stride = INSTR_CALL_PUSHES ? sizeof sp : 2 * sizeof sp;
    for (uintptr_t at = sp; at - sp < reach && walk->tries < MAX_TRIES; at += stride) {
        uintptr_t link;
        if (!INSTR_CALL_PUSHES)
            link = instr_plain_address(leaf->value[INSTR_REG_LINK]);
        else if (!instr_stack_read(&walk->stack, at, &link))
            return false;
        bool counts = instr_module_has(module, link) ||
                      ((at == sp || !INSTR_CALL_PUSHES) && instr_module_known_at(link));
        if (counts && try_caller(walk, leaf, link, at + INSTR_CALL_PUSHES * sizeof sp))
            return true;
    }
    return false;
}

/* ---- Frames of a thread whose registers are not known ---- */

/* A library is recorded only when a stack first passes through it. Looking for one takes a system
 * call for each that is loaded, and most words are data, so cheaper tests come first. */
static bool may_be_code(struct walk *walk, uintptr_t word)
{
    if (instr_module_known_at(word))
        return true;
    bool is_on_stack = word - walk->stack.direct_low < walk->stack.direct_size;
    if (is_on_stack || walk->peeks == MAX_PEEKS || !instr_loader_may_have(word))
        return false;
    walk->peeks++;
    return instr_code_follows_call(word, &(uintptr_t){0}) &&
           instr_module_at(word, walk->lookup.epoch);
}

/* Undoes a failed try, which still counts towards the limits. */
static void go_back(struct walk *walk, const struct walk *before, size_t count)
{
    int steps = walk->steps, tries = walk->tries, peeks = walk->peeks;
    *walk = *before;
    walk->steps = steps;
    walk->tries = tries;
    walk->peeks = peeks;
    walk->frames->count = count;
}

static bool try_frame_end(struct walk *walk, uintptr_t cfa, bool is_certain)
{
    const struct walk before = *walk;
    size_t count = walk->frames->count;
    walk->tries++;
    if ((is_certain || add_cell(walk, INSTR_STACK_SEARCHED)) && leave_frame_at(walk, cfa) &&
        finish(walk) && ended_at_root(walk))
        return true;
    go_back(walk, &before, count);
    return false;
}

/* What the searches for the end of one frame have found. */
static struct known_frame {
    uintptr_t pc, size; /* the size is 0 until one succeeds */
    bool follows_own_call;
    unsigned searches; /* in a row, without that size serving */
    uintptr_t skips;
} known_frames[KNOWN_FRAMES];

enum outcome { UNREADABLE, NO_CODE, MISSED, FOUND };

/* `function` is the one that the return address must follow a call of, or 0 for any. */
static enum outcome try_size(struct walk *walk, uintptr_t size, uintptr_t function)
{
    uintptr_t cfa = walk->registers.value[INSTR_REG_SP] + size, link;
    if (!evaluate(walk, walk->rule.layout.saved[INSTR_SAVED_LINK], cfa, &link))
        return UNREADABLE;
    link = instr_plain_address(link);
    if (!may_be_code(walk, link))
        return NO_CODE;
    if (function && instr_code_call_target(link) != function)
        return MISSED;
    return try_frame_end(walk, cfa, function || size <= SAVED_REGISTER_BYTES) ? FOUND : MISSED;
}

/* Returns 0 if it finds none. Adds to `cost`, in the time that a plain walk takes. */
static uintptr_t search_for_size(struct walk *walk, uintptr_t function, uintptr_t *cost)
{
    enum { BYTES_A_WALK = 4096, PEEKS_A_WALK = 8 };
    uintptr_t size = -(uintptr_t)walk->rule.layout.saved[INSTR_SAVED_LINK].offset;
    uintptr_t reach = walk->stack.direct_size ? MAX_FRAME_BYTES : MAX_SEARCH_BYTES_ELSEWHERE;
    int misses = 0, tries = walk->tries, peeks = walk->peeks;
    enum outcome outcome = UNREADABLE;
    for (; size < reach && misses < MAX_MISSES && walk->tries < MAX_TRIES; size += sizeof size) {
        outcome = try_size(walk, size, function);
        if (outcome == UNREADABLE || outcome == FOUND)
            break;
        misses += outcome == MISSED;
    }
    *cost +=
        size / BYTES_A_WALK + (misses + walk->peeks - peeks) / PEEKS_A_WALK + walk->tries - tries;
    return outcome == FOUND ? size : 0;
}

/* For a frame that is addressed by its frame pointer. Its variables may hold return addresses from
 * earlier calls, so one that follows a call of this very function is preferred to the nearest.
 * Most frames keep their size. If one needs search after search, costly ones are made rarer. */
static bool search_for_frame_end(struct walk *walk)
{
    uintptr_t pc = walk->registers.pc, function = instr_rule_function_start(&walk->rule, pc - 1);
    struct known_frame *slot = &known_frames[pc % KNOWN_FRAMES];
    struct known_frame known = slot->pc == pc ? *slot : (struct known_frame){pc};
    bool is_found = known.follows_own_call && try_size(walk, known.size, function) == FOUND;
    if (is_found) {
        known.searches = known.skips = 0;
    } else if (known.skips) {
        known.skips--;
        is_found = known.size && try_size(walk, known.size, 0) == FOUND;
    } else {
        uintptr_t cost = 0, own = function ? search_for_size(walk, function, &cost) : 0;
        uintptr_t size = own ?: search_for_size(walk, 0, &cost);
        if ((is_found = size != 0))
            known = (struct known_frame){pc, size, own != 0, known.searches};
        known.skips = ++known.searches < FREE_SEARCHES || cost <= NEGLIGIBLE_COST ? 0 : cost;
    }
    *slot = known;
    return is_found;
}

/* For a leaf whose return address is only in a register. That loses its caller, but the caller's
 * frame record leads on. A frame pointer points at its own saved copy. */
static bool search_for_frame_record(struct walk *walk, uintptr_t cfa)
{
    const struct walk before = *walk;
    size_t count = walk->frames->count;
    for (uintptr_t at = cfa, fp, link;
         at - cfa < MAX_SEARCH_BYTES_ELSEWHERE && walk->tries < MAX_TRIES &&
         instr_stack_read(&walk->stack, at, &fp) &&
         instr_stack_read(&walk->stack, at + sizeof at, &link);
         at += sizeof at) {
        if (fp <= at || !may_be_code(walk, instr_plain_address(link)))
            continue;
        walk->tries++;
        walk->registers.pc = instr_plain_address(link);
        instr_registers_set(&walk->registers, INSTR_REG_SP, at);
        instr_registers_set(&walk->registers, INSTR_REG_FP, fp);
        if (add_cell(walk, INSTR_STACK_SEARCHED) && enter(walk, INSTR_ADDRESS_RETURN) &&
            leave_frame_at(walk, fp - walk->rule.layout.saved[INSTR_SAVED_FP].offset) &&
            finish(walk) && ended_at_root(walk))
            return true;
        go_back(walk, &before, count);
    }
    return false;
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
        (walk.rule.kind == INSTR_FRAME_UNDESCRIBED ? search_for_caller(&walk, start)
                                                   : finish(&walk));
    if (complete)
        ended_at_root(&walk);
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
