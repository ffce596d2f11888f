#include "unwind/search.h"

/* These bound the time that a search can take. */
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

/* ---- Leaves without unwind information ---- */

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
    if (*is_caller && instr_walk_finish(walk) && instr_walk_ended_at_root(walk))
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
bool instr_search_for_caller(struct walk *walk, const struct instr_registers *leaf)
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
        instr_walk_finish(walk) && instr_walk_ended_at_root(walk))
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

/* The frame's variables may hold return addresses from earlier calls, so one that follows a call of
 * this very function is preferred to the nearest. Most frames keep their size. If one needs search
 * after search, costly ones are made rarer. */
bool instr_search_for_frame_end(struct walk *walk)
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

/* The leaf's caller is lost, but its frame record leads on. A frame pointer points at its own
 * saved copy. */
bool instr_search_for_frame_record(struct walk *walk, uintptr_t cfa)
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
            instr_walk_finish(walk) && instr_walk_ended_at_root(walk))
            return true;
        go_back(walk, &before, count);
    }
    return false;
}
