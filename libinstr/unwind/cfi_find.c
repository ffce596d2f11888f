/* Finds and decodes the entry of .eh_frame that covers an address. */
#include "unwind/cfi.h"

enum {
    POINTER_NATIVE = 0x00,
    POINTER_ULEB = 0x01,
    POINTER_U16 = 0x02,
    POINTER_U32 = 0x03,
    POINTER_U64 = 0x04,
    POINTER_SLEB = 0x09,
    POINTER_S16 = 0x0a,
    POINTER_S32 = 0x0b,
    POINTER_S64 = 0x0c,
    POINTER_FORMAT = 0x0f,
    POINTER_FROM_HERE = 0x10,
    POINTER_FROM_HEADER = 0x30,
};

/* A longer entry would keep a signal handler busy for too long. */
#define MAX_ENTRY_SIZE (256 * 1024)

static uint64_t read_number(struct instr_cursor *cursor, uint8_t encoding)
{
    switch (encoding & POINTER_FORMAT) {
    case POINTER_NATIVE:
        return instr_cursor_unsigned(cursor, sizeof(uintptr_t));
    case POINTER_ULEB:
        return instr_cursor_uleb(cursor);
    case POINTER_U16:
        return instr_cursor_unsigned(cursor, 2);
    case POINTER_U32:
        return instr_cursor_unsigned(cursor, 4);
    case POINTER_SLEB:
        return instr_cursor_sleb(cursor);
    case POINTER_S16:
        return instr_cursor_signed(cursor, 2);
    case POINTER_S32:
        return instr_cursor_signed(cursor, 4);
    case POINTER_U64:
    case POINTER_S64:
        return instr_cursor_unsigned(cursor, 8);
    default:
        cursor->failed = true;
        return 0;
    }
}

uintptr_t instr_cfi_pointer(struct instr_cursor *cursor, uint8_t encoding)
{
    uintptr_t here = cursor->at;
    uintptr_t value = read_number(cursor, encoding);
    int relation = encoding & ~POINTER_FORMAT;
    if (relation == POINTER_FROM_HERE)
        return here + value;
    cursor->failed |= relation != 0;
    return value;
}

static struct instr_cursor cursor_at(struct instr_span *tables, uintptr_t address)
{
    return (struct instr_cursor){tables, address, tables->high, false};
}

/* The last entry that starts at or before the address, from the header's sorted index; or 0. */
static uintptr_t search_index(struct instr_span *tables, uintptr_t header, uintptr_t address)
{
    struct instr_cursor cursor = cursor_at(tables, header);
    uint8_t version = instr_cursor_unsigned(&cursor, 1);
    uint8_t section_encoding = instr_cursor_unsigned(&cursor, 1);
    uint8_t count_encoding = instr_cursor_unsigned(&cursor, 1);
    uint8_t index_encoding = instr_cursor_unsigned(&cursor, 1);
    read_number(&cursor, section_encoding);
    uint64_t high = read_number(&cursor, count_encoding), low = 0;
    if (cursor.failed || version != 1 || index_encoding != (POINTER_FROM_HEADER | POINTER_S32))
        return 0;
    uintptr_t found = 0;
    while (low < high) {
        uint64_t middle = low + (high - low) / 2;
        int32_t pair[2];
        if (!instr_span_read(tables, cursor.at + middle * sizeof pair, pair, sizeof pair))
            return 0;
        if (header + pair[0] <= address) {
            found = header + pair[1];
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return found;
}

static struct instr_cursor entry_at(struct instr_span *tables, uintptr_t address)
{
    struct instr_cursor cursor = cursor_at(tables, address);
    uint64_t size = instr_cursor_unsigned(&cursor, 4);
    cursor.failed |= size > MAX_ENTRY_SIZE;
    return instr_cursor_take(&cursor, size);
}

static bool read_augmentation(struct instr_cursor letters, struct instr_cursor data,
                              struct instr_cfi_entry *entry)
{
    for (;;) {
        switch (instr_cursor_unsigned(&letters, 1)) {
        case '\0':
            return !letters.failed && !data.failed;
        case 'R':
            entry->pointer_encoding = instr_cursor_unsigned(&data, 1);
            break;
        case 'P': /* the personality routine */
            read_number(&data, instr_cursor_unsigned(&data, 1));
            break;
        case 'L': /* the encoding of the handlers' table */
            instr_cursor_take(&data, 1);
            break;
        case 'S':
            entry->is_signal_frame = true;
            break;
        case 'B': /* arm64: the key that signs return addresses */
        case 'G': /* arm64: a tagged stack */
            break;
        default:
            return false;
        }
    }
}

static bool read_common_entry(struct instr_cursor cursor, struct instr_cfi_entry *entry,
                              bool *augmented)
{
    uint64_t id = instr_cursor_unsigned(&cursor, 4);
    uint64_t version = instr_cursor_unsigned(&cursor, 1);
    if (id != 0 || (version != 1 && version != 3))
        return false;
    uint64_t letter = instr_cursor_unsigned(&cursor, 1);
    *augmented = letter == 'z';
    if (letter && !*augmented)
        return false;
    struct instr_cursor letters = cursor;
    while (letter)
        letter = instr_cursor_unsigned(&cursor, 1);
    entry->code_factor = instr_cursor_uleb(&cursor);
    entry->data_factor = instr_cursor_sleb(&cursor);
    entry->link_column =
        version == 1 ? instr_cursor_unsigned(&cursor, 1) : instr_cursor_uleb(&cursor);
    if (*augmented &&
        !read_augmentation(letters, instr_cursor_take(&cursor, instr_cursor_uleb(&cursor)), entry))
        return false;
    entry->common_program = cursor;
    return !cursor.failed;
}

bool instr_cfi_find(struct instr_span *tables, uintptr_t header, uintptr_t address,
                    struct instr_cfi_entry *entry)
{
    *entry = (struct instr_cfi_entry){0};
    struct instr_cursor cursor = entry_at(tables, search_index(tables, header, address));
    uintptr_t here = cursor.at;
    uint64_t back = instr_cursor_unsigned(&cursor, 4);
    bool augmented;
    if (!back || !read_common_entry(entry_at(tables, here - back), entry, &augmented))
        return false;
    entry->start = instr_cfi_pointer(&cursor, entry->pointer_encoding);
    uint64_t size = read_number(&cursor, entry->pointer_encoding);
    if (augmented)
        instr_cursor_take(&cursor, instr_cursor_uleb(&cursor));
    entry->program = cursor;
    return !cursor.failed && address >= entry->start && address - entry->start < size;
}
