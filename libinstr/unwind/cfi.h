/* Turns .eh_frame, which may hold anything, into a small fixed rule for one address. It reads
 * nothing outside the span that it is given, and its work is bounded. Safe in a signal handler. */
#ifndef INSTR_UNWIND_CFI_H
#define INSTR_UNWIND_CFI_H

#include "unwind/memory.h"

enum instr_cfi_place_kind {
    INSTR_PLACE_UNCHANGED,
    INSTR_PLACE_UNDEFINED, /* for the return address: there is no caller */
    INSTR_PLACE_UNKNOWN,   /* described in a way that does not fit here */
    INSTR_PLACE_VALUE,     /* base + offset */
    INSTR_PLACE_MEMORY,    /* the word at base + offset, plus addend */
};

/* Bases besides the registers. The CFA is the caller's stack pointer. */
enum { INSTR_BASE_CFA = 254, INSTR_BASE_NONE = 255 };

/* How to get one of the caller's values. */
struct instr_cfi_place {
    uint8_t kind;
    uint8_t base;
    int16_t addend;
    int32_t offset;
};

enum { INSTR_SAVED_LINK, INSTR_SAVED_FP, INSTR_SAVED_BASE, INSTR_SAVED_COUNT };

struct instr_frame_layout {
    struct instr_cfi_place cfa;
    struct instr_cfi_place saved[INSTR_SAVED_COUNT];
};

enum instr_frame_kind {
    INSTR_FRAME_UNDESCRIBED, /* no entry covers the address, or the entry makes no sense */
    INSTR_FRAME_ORDINARY,
    INSTR_FRAME_SIGNAL,
};

/* `header` is the address of .eh_frame_hdr. The layout is set for an ordinary frame. */
enum instr_frame_kind instr_cfi_describe(struct instr_span *tables, uintptr_t header,
                                         uintptr_t address, struct instr_frame_layout *layout);

/* ---- Between the parts ---- */

/* A function's entry, with what it takes from its common entry. */
struct instr_cfi_entry {
    uintptr_t start;
    uint64_t code_factor;
    int64_t data_factor;
    uint64_t link_column;
    uint8_t pointer_encoding;
    bool is_signal_frame;
    struct instr_cursor common_program, program;
};

bool instr_cfi_find(struct instr_span *tables, uintptr_t header, uintptr_t address,
                    struct instr_cfi_entry *entry);

uintptr_t instr_cfi_pointer(struct instr_cursor *cursor, uint8_t encoding);

/* An unknown place if the base or the offset is out of range. */
struct instr_cfi_place instr_cfi_place_at(enum instr_cfi_place_kind kind, uint64_t base,
                                          uint64_t offset);

/* Reduces a DWARF expression at a known `pc` to a place, so that it never runs during a walk.
 * `of_register` expressions start with the CFA on their stack. `is_address` ones give where the
 * value is. */
struct instr_cfi_place instr_cfi_reduce(struct instr_cursor expression, uintptr_t pc,
                                        bool of_register, bool is_address);

#endif
