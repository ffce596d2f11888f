#include "store/chunk.h"

#include "store/memory.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>
#define ZLIB_CONST
#include <zlib.h>

enum { CHECKSUM_SIZE = 4, ZLIB_HEADER_SIZE = 2, MEMORY_LEVEL = 7 };

/* HDF5's variant: big-endian words, and sums in ones' complement. */
static uint32_t fletcher32(const uint8_t *bytes, size_t size)
{
    uint64_t low = 0, high = 0;
    for (size_t i = 0; i < size; i += 2) {
        low += (unsigned)bytes[i] << 8 | (i + 1 < size ? bytes[i + 1] : 0);
        high += low;
    }
    low = low ? (low - 1) % 65535 + 1 : 0;
    high = high ? (high - 1) % 65535 + 1 : 0;
    return htole32((uint32_t)(high << 16 | low));
}

uint8_t *chunk_compress(const struct layout *layout, const struct table *table, size_t first,
                        size_t count, size_t *size)
{
    size_t plain_size = layout->chunk_rows * layout->row_size;
    uint8_t *shuffled = layout_shuffle(layout, table, first, count);
    /* Shuffled numbers are runs and noise: searching for longer matches costs much and finds
     * little. */
    z_stream stream = {.next_in = shuffled, .avail_in = plain_size};
    if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS, MEMORY_LEVEL, Z_RLE) != Z_OK)
        memory_run_out();
    stream.avail_out = deflateBound(&stream, plain_size);
    uint8_t *stored = stream.next_out =
        memory_reserve(NULL, &(size_t){0}, stream.avail_out + CHECKSUM_SIZE, 1);
    deflate(&stream, Z_FINISH);
    *size = stream.total_out + CHECKSUM_SIZE;
    memcpy(stream.next_out, &(uint32_t){fletcher32(stored, stream.total_out)}, CHECKSUM_SIZE);
    deflateEnd(&stream);
    free(shuffled);
    return stored;
}

bool chunk_expand(const struct layout *layout, const uint8_t *stored, size_t size,
                  uint8_t *shuffled)
{
    if (size < ZLIB_HEADER_SIZE + CHECKSUM_SIZE)
        return false;
    size -= CHECKSUM_SIZE;
    if (memcmp(stored + size, &(uint32_t){fletcher32(stored, size)}, CHECKSUM_SIZE) != 0)
        return false;
    /* As raw deflate, which skips zlib's second checksum over the far larger output. */
    z_stream stream = {.next_in = stored + ZLIB_HEADER_SIZE,
                       .avail_in = size - ZLIB_HEADER_SIZE,
                       .next_out = shuffled,
                       .avail_out = layout->chunk_rows * layout->row_size};
    if (inflateInit2(&stream, -MAX_WBITS) != Z_OK)
        memory_run_out();
    bool is_whole = inflate(&stream, Z_FINISH) == Z_STREAM_END && stream.avail_out == 0;
    inflateEnd(&stream);
    return is_whole;
}
