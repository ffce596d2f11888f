/* The input is a segment that starts with .eh_frame_hdr. The unwinder's own copies are hidden from
 * the sanitizers, so a read past the end is caught by an unmapped page. */
#include "unwind/cfi.h"
#include "unwind/machine.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define ROOM 65536

static void check_place(struct instr_cfi_place place)
{
    if (place.kind > INSTR_PLACE_MEMORY ||
        (place.kind >= INSTR_PLACE_VALUE && place.base >= INSTR_REGISTERS &&
         place.base != INSTR_BASE_CFA))
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static uint8_t *end;
    if (!end) {
        end = (uint8_t *)mmap(NULL, 3 * ROOM, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        mprotect(end + ROOM, ROOM, PROT_READ | PROT_WRITE);
        end += 2 * ROOM;
    }
    if (size > ROOM)
        return 0;
    uintptr_t header = (uintptr_t)memcpy(end - size, data, size);
    struct instr_span tables = {.low = header, .high = header + size, .mapped = true};
    /* Code lies a little below its tables, as in the seeds. */
    for (uintptr_t address = header - 1024; address < header; address += 13) {
        struct instr_frame_layout layout;
        if (instr_cfi_describe(&tables, header, address, &layout) != INSTR_FRAME_ORDINARY)
            continue;
        check_place(layout.cfa);
        for (int i = 0; i < INSTR_SAVED_COUNT; i++)
            check_place(layout.saved[i]);
    }
    return 0;
}
