/* Runs an entry's call frame instructions up to an address. */
#include "unwind/cfi.h"
#include "unwind/machine.h"

enum {
    CFA_NOP = 0x00,
    CFA_SET_LOC = 0x01,
    CFA_ADVANCE_LOC1 = 0x02,
    CFA_ADVANCE_LOC2 = 0x03,
    CFA_ADVANCE_LOC4 = 0x04,
    CFA_OFFSET_EXTENDED = 0x05,
    CFA_RESTORE_EXTENDED = 0x06,
    CFA_UNDEFINED = 0x07,
    CFA_SAME_VALUE = 0x08,
    CFA_REGISTER = 0x09,
    CFA_REMEMBER_STATE = 0x0a,
    CFA_RESTORE_STATE = 0x0b,
    CFA_DEF_CFA = 0x0c,
    CFA_DEF_CFA_REGISTER = 0x0d,
    CFA_DEF_CFA_OFFSET = 0x0e,
    CFA_DEF_CFA_EXPRESSION = 0x0f,
    CFA_EXPRESSION = 0x10,
    CFA_OFFSET_EXTENDED_SF = 0x11,
    CFA_DEF_CFA_SF = 0x12,
    CFA_DEF_CFA_OFFSET_SF = 0x13,
    CFA_VAL_OFFSET = 0x14,
    CFA_VAL_OFFSET_SF = 0x15,
    CFA_VAL_EXPRESSION = 0x16,
    CFA_NEGATE_RA_STATE_WITH_PC = 0x2c,
    CFA_NEGATE_RA_STATE = 0x2d,
    CFA_ARGS_SIZE = 0x2e,
    CFA_NEGATIVE_OFFSET_EXTENDED = 0x2f,
    /* These three have an operand in their low bits. */
    CFA_ADVANCE_LOC = 0x40,
    CFA_OFFSET = 0x80,
    CFA_RESTORE = 0xc0,
    CFA_OPERAND = 0x3f,
};

#define MAX_REMEMBERED 4

struct row {
    struct instr_frame_layout layout;
    /* Kept beside an expression, as a later instruction may set only one of them. */
    uint64_t cfa_register, cfa_offset;
};

struct machine {
    const struct instr_cfi_entry *entry;
    struct instr_cursor code;
    uintptr_t location, target;
    struct row row, remembered[MAX_REMEMBERED];
    int depth;
    struct instr_frame_layout initial;
};

/* Where a layout keeps this column, or -1 if it is not followed. */
static int slot_of(const struct machine *machine, uint64_t column)
{
    if (column == machine->entry->link_column)
        return INSTR_SAVED_LINK;
    return column == INSTR_REG_FP     ? INSTR_SAVED_FP
           : column == INSTR_REG_BASE ? INSTR_SAVED_BASE
                                      : -1;
}

static uint64_t unsigned_offset(struct machine *machine)
{
    return instr_cursor_uleb(&machine->code) * (uint64_t)machine->entry->data_factor;
}

static uint64_t signed_offset(struct machine *machine)
{
    return (uint64_t)instr_cursor_sleb(&machine->code) * (uint64_t)machine->entry->data_factor;
}

static struct instr_cfi_place read_expression(struct machine *machine, bool of_register,
                                              bool is_address)
{
    uint64_t size = instr_cursor_uleb(&machine->code);
    return instr_cfi_reduce(instr_cursor_take(&machine->code, size), machine->target, of_register,
                            is_address);
}

static struct instr_cfi_place in_register(uint64_t number, uint64_t offset)
{
    return instr_cfi_place_at(number < INSTR_REGISTERS ? INSTR_PLACE_VALUE : INSTR_PLACE_UNKNOWN,
                              number, offset);
}

static struct instr_cfi_place read_place(struct machine *machine, int operation, int slot)
{
    switch (operation) {
    case CFA_OFFSET_EXTENDED:
        return instr_cfi_place_at(INSTR_PLACE_MEMORY, INSTR_BASE_CFA, unsigned_offset(machine));
    case CFA_OFFSET_EXTENDED_SF:
        return instr_cfi_place_at(INSTR_PLACE_MEMORY, INSTR_BASE_CFA, signed_offset(machine));
    case CFA_NEGATIVE_OFFSET_EXTENDED:
        return instr_cfi_place_at(INSTR_PLACE_MEMORY, INSTR_BASE_CFA, -unsigned_offset(machine));
    case CFA_VAL_OFFSET:
        return instr_cfi_place_at(INSTR_PLACE_VALUE, INSTR_BASE_CFA, unsigned_offset(machine));
    case CFA_VAL_OFFSET_SF:
        return instr_cfi_place_at(INSTR_PLACE_VALUE, INSTR_BASE_CFA, signed_offset(machine));
    case CFA_REGISTER:
        return in_register(instr_cursor_uleb(&machine->code), 0);
    case CFA_EXPRESSION:
    case CFA_VAL_EXPRESSION:
        return read_expression(machine, true, operation == CFA_EXPRESSION);
    case CFA_RESTORE_EXTENDED:
        return machine->initial.saved[slot < 0 ? 0 : slot];
    case CFA_UNDEFINED:
        return (struct instr_cfi_place){.kind = INSTR_PLACE_UNDEFINED};
    case CFA_SAME_VALUE:
        return (struct instr_cfi_place){.kind = INSTR_PLACE_UNCHANGED};
    default:
        machine->code.failed = true;
        return (struct instr_cfi_place){.kind = INSTR_PLACE_UNKNOWN};
    }
}

static void define_column(struct machine *machine, int operation, uint64_t column)
{
    int slot = slot_of(machine, column);
    struct instr_cfi_place place = read_place(machine, operation, slot);
    if (slot >= 0)
        machine->row.layout.saved[slot] = place;
}

static void define_cfa(struct machine *machine, int operation)
{
    struct row *row = &machine->row;
    if (operation != CFA_DEF_CFA_OFFSET && operation != CFA_DEF_CFA_OFFSET_SF)
        row->cfa_register = instr_cursor_uleb(&machine->code);
    if (operation == CFA_DEF_CFA || operation == CFA_DEF_CFA_OFFSET)
        row->cfa_offset = instr_cursor_uleb(&machine->code);
    else if (operation != CFA_DEF_CFA_REGISTER)
        row->cfa_offset = signed_offset(machine);
    row->layout.cfa = in_register(row->cfa_register, row->cfa_offset);
}

static void advance(struct machine *machine, uint64_t steps)
{
    machine->location += steps * machine->entry->code_factor;
}

static void run_extended(struct machine *machine, int operation)
{
    struct instr_cursor *code = &machine->code;
    switch (operation) {
    case CFA_NOP:
    case CFA_NEGATE_RA_STATE: /* every return address is stripped, signed or not */
    case CFA_NEGATE_RA_STATE_WITH_PC:
        break;
    case CFA_ARGS_SIZE:
        instr_cursor_uleb(code);
        break;
    case CFA_SET_LOC:
        machine->location = instr_cfi_pointer(code, machine->entry->pointer_encoding);
        break;
    case CFA_ADVANCE_LOC1:
    case CFA_ADVANCE_LOC2:
    case CFA_ADVANCE_LOC4:
        advance(machine, instr_cursor_unsigned(code, (size_t)1 << (operation - CFA_ADVANCE_LOC1)));
        break;
    case CFA_REMEMBER_STATE:
        if (machine->depth < MAX_REMEMBERED)
            machine->remembered[machine->depth++] = machine->row;
        else
            code->failed = true;
        break;
    case CFA_RESTORE_STATE:
        if (machine->depth > 0)
            machine->row = machine->remembered[--machine->depth];
        else
            code->failed = true;
        break;
    case CFA_DEF_CFA:
    case CFA_DEF_CFA_SF:
    case CFA_DEF_CFA_REGISTER:
    case CFA_DEF_CFA_OFFSET:
    case CFA_DEF_CFA_OFFSET_SF:
        define_cfa(machine, operation);
        break;
    case CFA_DEF_CFA_EXPRESSION:
        machine->row.layout.cfa = read_expression(machine, false, false);
        break;
    default:
        define_column(machine, operation, instr_cursor_uleb(code));
    }
}

static bool run(struct machine *machine, struct instr_cursor program)
{
    machine->code = program;
    while (instr_cursor_has_more(&machine->code) && machine->location <= machine->target) {
        int byte = (int)instr_cursor_unsigned(&machine->code, 1);
        switch (byte & ~CFA_OPERAND) {
        case CFA_ADVANCE_LOC:
            advance(machine, byte & CFA_OPERAND);
            break;
        case CFA_OFFSET:
            define_column(machine, CFA_OFFSET_EXTENDED, byte & CFA_OPERAND);
            break;
        case CFA_RESTORE:
            define_column(machine, CFA_RESTORE_EXTENDED, byte & CFA_OPERAND);
            break;
        default:
            run_extended(machine, byte);
        }
    }
    return !machine->code.failed;
}

static bool layout_at(const struct instr_cfi_entry *entry, uintptr_t address,
                      struct instr_frame_layout *layout)
{
    struct machine machine = {.entry = entry, .location = entry->start, .target = address};
    machine.row.layout.cfa.kind = INSTR_PLACE_UNKNOWN;
    if (!run(&machine, entry->common_program))
        return false;
    machine.initial = machine.row.layout;
    if (!run(&machine, entry->program))
        return false;
    *layout = machine.row.layout;
    if (layout->saved[INSTR_SAVED_LINK].kind == INSTR_PLACE_UNCHANGED)
        layout->saved[INSTR_SAVED_LINK] = in_register(entry->link_column, 0);
    return true;
}

/* On arm64, glibc's lazy binder describes its frame without the pair of words that the PLT pushed
 * for it. The sign is a return address just above the frame, where no function keeps its own. The
 * first instruction is a landing pad, which comes before even that is said. */
static void correct_lazy_binder(const struct instr_cfi_entry *entry, uintptr_t address,
                                struct instr_frame_layout *layout)
{
    enum { LANDING_PAD = 4, PUSHED = 16, LINK_OFFSET = 8 };
    struct instr_frame_layout said = *layout;
    if (address == entry->start && !layout_at(entry, address + LANDING_PAD, &said))
        return;
    struct instr_cfi_place link = said.saved[INSTR_SAVED_LINK];
    if (link.kind != INSTR_PLACE_MEMORY || link.base != INSTR_BASE_CFA ||
        link.offset != LINK_OFFSET || layout->cfa.kind != INSTR_PLACE_VALUE)
        return;
    layout->cfa = in_register(layout->cfa.base, (uint64_t)layout->cfa.offset + PUSHED);
    link.offset -= PUSHED;
    layout->saved[INSTR_SAVED_LINK] = link;
}

enum instr_frame_kind instr_cfi_describe(struct instr_span *tables, uintptr_t header,
                                         uintptr_t address, struct instr_frame_layout *layout)
{
    struct instr_cfi_entry entry;
    if (!instr_cfi_find(tables, header, address, &entry))
        return INSTR_FRAME_UNDESCRIBED;
    if (entry.is_signal_frame)
        return INSTR_FRAME_SIGNAL;
    if (!layout_at(&entry, address, layout))
        return INSTR_FRAME_UNDESCRIBED;
    if (!INSTR_CALL_PUSHES)
        correct_lazy_binder(&entry, address, layout);
    return INSTR_FRAME_ORDINARY;
}
