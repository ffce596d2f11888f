/* Frames' checksums are mended first, or no mutation would get past them. */
#ifndef TESTS_FUZZ_CHECKSUMS_H
#define TESTS_FUZZ_CHECKSUMS_H

#include "journal/format.h"

#include <stdlib.h>
#include <string.h>

/* A copy, for the caller to free. */
static inline uint8_t *with_mended_checksums(const uint8_t *data, size_t size)
{
    uint8_t *bytes = malloc(size + 1);
    memcpy(bytes, data, size);
    for (size_t at = INSTR_JOURNAL_HEADER_SIZE; at + INSTR_FRAME_HEADER_SIZE < size;) {
        size_t body = instr_load_u32(bytes + at), start = at + INSTR_FRAME_HEADER_SIZE;
        if (body > size - start)
            break;
        instr_store_u32(bytes + at + 4, instr_crc32(bytes + start, body));
        at = start + body;
    }
    return bytes;
}

#endif
