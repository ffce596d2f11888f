#include "journal/format.h"

#include <pthread.h>

/* zlib's CRC-32, which spares the job's process from loading zlib. Table k is for a byte that k
 * more follow, so that eight are taken at once. */
static uint32_t crc_tables[8][256];

static void fill_crc_table(void)
{
    for (uint32_t i = 0; i < 256; i++) {
        uint32_t crc = i;
        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0);
        crc_tables[0][i] = crc;
    }
    for (int k = 1; k < 8; k++)
        for (int i = 0; i < 256; i++)
            crc_tables[k][i] =
                crc_tables[k - 1][i] >> 8 ^ crc_tables[0][crc_tables[k - 1][i] & 0xff];
}

uint32_t instr_crc32(const uint8_t *bytes, size_t size)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_crc_table);
    uint32_t crc = UINT32_MAX;
    for (; size >= 8; size -= 8, bytes += 8) {
        uint64_t word = (crc ^ instr_load_u32(bytes)) | (uint64_t)instr_load_u32(bytes + 4) << 32;
        crc = 0;
#pragma GCC unroll 8
        for (int i = 0; i < 8; i++)
            crc ^= crc_tables[7 - i][word >> 8 * i & 0xff];
    }
    for (size_t i = 0; i < size; i++)
        crc = crc >> 8 ^ crc_tables[0][(crc ^ bytes[i]) & 0xff];
    return ~crc;
}

size_t instr_frame_open(const uint8_t *bytes, size_t size, struct instr_frame *frame)
{
    if (size < INSTR_FRAME_HEADER_SIZE)
        return 0;
    size_t body_size = instr_load_u32(bytes);
    const uint8_t *body = bytes + INSTR_FRAME_HEADER_SIZE;
    if (body_size == 0 || body_size > INSTR_FRAME_MAX_BODY ||
        body_size > size - INSTR_FRAME_HEADER_SIZE ||
        instr_crc32(body, body_size) != instr_load_u32(bytes + 4))
        return 0;
    *frame = (struct instr_frame){.type = body[0], .at = body + 1, .end = body + body_size};
    return INSTR_FRAME_HEADER_SIZE + body_size;
}

int64_t instr_frame_number(struct instr_frame *frame)
{
    uint64_t zigzag = 0;
    for (int shift = 0; shift < 64 && frame->at < frame->end; shift += 7) {
        uint8_t byte = *frame->at++;
        zigzag |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return (int64_t)(zigzag >> 1 ^ -(zigzag & 1));
    }
    frame->bad = true;
    return 0;
}

int64_t instr_frame_bounded(struct instr_frame *frame, int64_t low, int64_t high)
{
    int64_t number = instr_frame_number(frame);
    if (number >= low && number <= high)
        return number;
    frame->bad = true;
    return low;
}

const char *instr_frame_text(struct instr_frame *frame, size_t *length)
{
    *length = instr_frame_bounded(frame, 0, INSTR_FRAME_MAX_BODY);
    if (*length > (size_t)(frame->end - frame->at)) {
        frame->bad = true;
        *length = 0;
    }
    const char *text = (const char *)frame->at;
    frame->at += *length;
    return text;
}
