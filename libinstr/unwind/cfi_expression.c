/* Evaluates DWARF expressions over symbols in place of register values. Those of the PLT, of
 * realigned stacks and of hand-written assembly all come down to one load and two additions. */
#include "unwind/cfi.h"
#include "unwind/machine.h"

enum {
    OP_DEREF = 0x06,
    OP_CONST1U = 0x08, /* then signed and unsigned in turn, of 1, 2, 4 and 8 bytes */
    OP_CONSTU = 0x10,
    OP_CONSTS = 0x11,
    OP_DUP = 0x12,
    OP_DROP = 0x13,
    OP_AND = 0x1a,
    OP_MINUS = 0x1c,
    OP_MUL = 0x1e,
    OP_OR = 0x21,
    OP_PLUS = 0x22,
    OP_PLUS_UCONST = 0x23,
    OP_SHL = 0x24,
    OP_SHR = 0x25,
    OP_EQ = 0x29,
    OP_GE = 0x2a,
    OP_GT = 0x2b,
    OP_LE = 0x2c,
    OP_LT = 0x2d,
    OP_NE = 0x2e,
    OP_LIT0 = 0x30,
    OP_LIT31 = 0x4f,
    OP_BREG0 = 0x70,
    OP_BREG31 = 0x8f,
    OP_BREGX = 0x92,
    OP_NOP = 0x96,
};

#define MAX_DEPTH 6

/* base + number, or, once loaded, the word at base + offset, plus number. */
struct term {
    uint64_t number;
    int32_t offset;
    uint8_t base;
    bool loaded;
};

struct evaluation {
    struct instr_cursor code;
    uintptr_t pc;
    int depth;
    struct term stack[MAX_DEPTH];
};

static bool fits_offset(uint64_t number)
{
    return (int64_t)number == (int32_t)number;
}

struct instr_cfi_place instr_cfi_place_at(enum instr_cfi_place_kind kind, uint64_t base,
                                          uint64_t offset)
{
    if ((base >= INSTR_REGISTERS && base != INSTR_BASE_CFA) || !fits_offset(offset))
        return (struct instr_cfi_place){.kind = INSTR_PLACE_UNKNOWN};
    return (struct instr_cfi_place){.kind = kind, .base = base, .offset = (int32_t)offset};
}

static struct term constant(uint64_t number)
{
    return (struct term){.number = number, .base = INSTR_BASE_NONE};
}

static void push(struct evaluation *evaluation, struct term term)
{
    if (evaluation->depth < MAX_DEPTH)
        evaluation->stack[evaluation->depth++] = term;
    else
        evaluation->code.failed = true;
}

static struct term pop(struct evaluation *evaluation)
{
    if (evaluation->depth > 0)
        return evaluation->stack[--evaluation->depth];
    evaluation->code.failed = true;
    return constant(0);
}

static void push_register(struct evaluation *evaluation, uint64_t number)
{
    uint64_t offset = instr_cursor_sleb(&evaluation->code);
    evaluation->code.failed |= number >= INSTR_REGISTERS;
    if (INSTR_CALL_PUSHES && number == INSTR_REG_LINK) /* that column is the instruction pointer */
        push(evaluation, constant(evaluation->pc + offset));
    else
        push(evaluation, (struct term){.number = offset, .base = number});
}

static void load(struct evaluation *evaluation)
{
    struct term address = pop(evaluation);
    evaluation->code.failed |=
        address.loaded || address.base == INSTR_BASE_NONE || !fits_offset(address.number);
    push(evaluation,
         (struct term){.offset = (int32_t)address.number, .base = address.base, .loaded = true});
}

static uint64_t compute(int operation, uint64_t left, uint64_t right, bool *failed)
{
    switch (operation) {
    case OP_PLUS:
        return left + right;
    case OP_MINUS:
        return left - right;
    case OP_MUL:
        return left * right;
    case OP_AND:
        return left & right;
    case OP_OR:
        return left | right;
    case OP_SHL:
        return right < 64 ? left << right : 0;
    case OP_SHR:
        return right < 64 ? left >> right : 0;
    case OP_EQ:
        return left == right;
    case OP_NE:
        return left != right;
    case OP_GE:
        return (int64_t)left >= (int64_t)right;
    case OP_GT:
        return (int64_t)left > (int64_t)right;
    case OP_LE:
        return (int64_t)left <= (int64_t)right;
    case OP_LT:
        return (int64_t)left < (int64_t)right;
    default:
        *failed = true;
        return 0;
    }
}

/* A symbol survives only the adding or subtracting of a constant. */
static void combine(struct evaluation *evaluation, int operation)
{
    struct term right = pop(evaluation), left = pop(evaluation);
    bool left_varies = left.base != INSTR_BASE_NONE, right_varies = right.base != INSTR_BASE_NONE;
    if (right_varies)
        evaluation->code.failed |= left_varies || operation != OP_PLUS;
    else if (left_varies)
        evaluation->code.failed |= operation != OP_PLUS && operation != OP_MINUS;
    struct term result = right_varies ? right : left;
    result.number = compute(operation, left.number, right.number, &evaluation->code.failed);
    push(evaluation, result);
}

static uint64_t read_constant(struct instr_cursor *code, int operation)
{
    if (operation == OP_CONSTU)
        return instr_cursor_uleb(code);
    if (operation == OP_CONSTS)
        return instr_cursor_sleb(code);
    size_t size = (size_t)1 << (operation - OP_CONST1U) / 2;
    return operation % 2 ? (uint64_t)instr_cursor_signed(code, size)
                         : instr_cursor_unsigned(code, size);
}

static void step(struct evaluation *evaluation)
{
    struct instr_cursor *code = &evaluation->code;
    int operation = (int)instr_cursor_unsigned(code, 1);
    switch (operation) {
    case OP_LIT0 ... OP_LIT31:
        push(evaluation, constant(operation - OP_LIT0));
        break;
    case OP_CONST1U ... OP_CONSTS:
        push(evaluation, constant(read_constant(code, operation)));
        break;
    case OP_BREG0 ... OP_BREG31:
        push_register(evaluation, operation - OP_BREG0);
        break;
    case OP_BREGX:
        push_register(evaluation, instr_cursor_uleb(code));
        break;
    case OP_DEREF:
        load(evaluation);
        break;
    case OP_DUP: {
        struct term top = pop(evaluation);
        push(evaluation, top);
        push(evaluation, top);
        break;
    }
    case OP_DROP:
        pop(evaluation);
        break;
    case OP_PLUS_UCONST:
        push(evaluation, constant(instr_cursor_uleb(code)));
        combine(evaluation, OP_PLUS);
        break;
    case OP_NOP:
        break;
    default:
        combine(evaluation, operation);
    }
}

struct instr_cfi_place instr_cfi_reduce(struct instr_cursor expression, uintptr_t pc,
                                        bool of_register, bool is_address)
{
    struct evaluation evaluation = {.code = expression, .pc = pc};
    if (of_register)
        push(&evaluation, (struct term){.base = INSTR_BASE_CFA});
    while (instr_cursor_has_more(&evaluation.code))
        step(&evaluation);
    if (is_address)
        load(&evaluation);
    struct term result = pop(&evaluation);
    if (evaluation.code.failed ||
        (result.loaded && (int64_t)result.number != (int16_t)result.number))
        return (struct instr_cfi_place){.kind = INSTR_PLACE_UNKNOWN};
    if (!result.loaded)
        return instr_cfi_place_at(INSTR_PLACE_VALUE, result.base, result.number);
    struct instr_cfi_place place =
        instr_cfi_place_at(INSTR_PLACE_MEMORY, result.base, result.offset);
    place.addend = (int16_t)result.number;
    return place;
}
