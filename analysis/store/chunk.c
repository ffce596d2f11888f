#include "store/chunk.h"

#include "store/memory.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>
#define ZLIB_CONST
#include <zlib.h>
#ifdef HAVE_LIBDEFLATE
#include <libdeflate.h>
#endif

enum { CHECKSUM_SIZE = 4, ZLIB_HEADER_SIZE = 2, MEMORY_LEVEL = 7 };

/* Past its window of 64 KiB, zlib would spend a step a byte on tables that runs do not use. */
enum { LARGEST_PIECE = 60 << 10, MOST_ADDED_A_PIECE = 32 };

/* HDF5's variant: big-endian words, and sums in ones' complement. */
static uint32_t fletcher32(const uint8_t *bytes, size_t size)
{
    uint64_t low = 0, high = 0;
    size_t i = 0;
    /* Four words at once: the products add up the words, and their running sums, in 32-bit lanes.
     */
    for (uint64_t words; i + sizeof words <= size; i += sizeof words) {
        memcpy(&words, bytes + i, sizeof words);
        words = be64toh(words);
        uint64_t odd = words >> 16 & 0xffff0000ffff, even = words & 0xffff0000ffff;
        high += 4 * low + ((odd * 0x200000004 >> 32) + (even * 0x100000003 >> 32));
        low += (odd + even) * 0x100000001 >> 32;
    }
    for (; i < size; i += 2) {
        low += (unsigned)bytes[i] << 8 | (i + 1 < size ? bytes[i + 1] : 0);
        high += low;
    }
    low = low ? (low - 1) % 65535 + 1 : 0;
    high = high ? (high - 1) % 65535 + 1 : 0;
    return htole32((uint32_t)(high << 16 | low));
}

#ifdef HAVE_LIBDEFLATE
/* zlib copies a run of one byte, which most of a chunk is, a byte at a time. */
static bool inflate_exactly(const uint8_t *stored, size_t size, uint8_t *plain, size_t plain_size)
{
    static struct libdeflate_decompressor *inflater;
    inflater = inflater ?: must(libdeflate_alloc_decompressor());
    return libdeflate_deflate_decompress(inflater, stored, size, plain, plain_size, NULL) ==
           LIBDEFLATE_SUCCESS;
}

static uint32_t adler32_of(const uint8_t *bytes, size_t size)
{
    return libdeflate_adler32(1, bytes, size);
}
#else
static bool inflate_exactly(const uint8_t *stored, size_t size, uint8_t *plain, size_t plain_size)
{
    z_stream stream = {
        .next_in = stored, .avail_in = size, .next_out = plain, .avail_out = plain_size};
    if (inflateInit2(&stream, -MAX_WBITS) != Z_OK)
        memory_run_out();
    bool is_whole = inflate(&stream, Z_FINISH) == Z_STREAM_END && stream.avail_out == 0;
    inflateEnd(&stream);
    return is_whole;
}

static uint32_t adler32_of(const uint8_t *bytes, size_t size)
{
    return (uint32_t)adler32_z(1, bytes, size);
}
#endif

/* Whether nearly all the bytes differ, in four stretches of one byte of a column. */
static bool is_noise(const uint8_t *plane, size_t rows)
{
    enum { STRETCHES = 4, STRETCH = 16, DISTINCT_IN_NOISE = 48, FEWEST_ROWS = 256 };
    uint64_t seen[4] = {0};
    for (size_t stretch = 0; rows >= FEWEST_ROWS && stretch < STRETCHES; stretch++) {
        const uint8_t *bytes = plane + (rows - STRETCH) * stretch / (STRETCHES - 1);
        for (size_t i = 0; i < STRETCH; i++)
            seen[bytes[i] / 64] |= UINT64_C(1) << bytes[i] % 64;
    }
    int distinct = 0;
    for (size_t i = 0; i < 4; i++)
        distinct += __builtin_popcountll(seen[i]);
    return distinct >= DISTINCT_IN_NOISE;
}

/* Appends deflate blocks that refer to nothing before them, and end at a whole byte. Shuffled
 * numbers are runs and noise. Searching for longer matches costs much and finds little, and coding
 * the noise would take most of the time, in reading too, to save nothing. */
static void deflate_piece(z_stream *stream, const uint8_t *bytes, size_t size, bool as_it_is,
                          int flush)
{
    deflateReset(stream);
    deflateParams(stream, as_it_is ? Z_NO_COMPRESSION : Z_BEST_SPEED, Z_RLE);
    stream->next_in = bytes;
    stream->avail_in = size;
    if (deflate(stream, flush) < 0 || stream->avail_in || stream->avail_out < 2 * CHECKSUM_SIZE)
        memory_run_out();
}

static void deflate_planes(z_stream *stream, const struct layout *layout, const uint8_t *shuffled)
{
    size_t rows = layout->chunk_rows, planes = layout->row_size;
    for (size_t first = 0, end = 0; first < planes; first = end) {
        bool are_noise = is_noise(shuffled + first * rows, rows);
        while (end < planes && is_noise(shuffled + end * rows, rows) == are_noise)
            end++;
        for (size_t at = first * rows, size; at < end * rows; at += size) {
            size = end * rows - at < LARGEST_PIECE ? end * rows - at : LARGEST_PIECE;
            deflate_piece(stream, shuffled + at, size, are_noise,
                          at + size == planes * rows ? Z_FINISH : Z_SYNC_FLUSH);
        }
    }
}

uint8_t *chunk_compress(const struct layout *layout, const struct table *table, size_t first,
                        size_t count, size_t *size)
{
    static const uint8_t zlib_header[ZLIB_HEADER_SIZE] = {0x78, 0x01};
    size_t plain_size = layout->chunk_rows * layout->row_size;
    uint8_t *shuffled = layout_shuffle(layout, table, first, count);
    z_stream stream = {0};
    if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, -MAX_WBITS, MEMORY_LEVEL, Z_RLE) != Z_OK)
        memory_run_out();
    stream.avail_out = deflateBound(&stream, plain_size) +
                       MOST_ADDED_A_PIECE * (layout->row_size + plain_size / LARGEST_PIECE + 1);
    uint8_t *stored = memory_reserve(NULL, &(size_t){0}, ZLIB_HEADER_SIZE + stream.avail_out, 1);
    stream.next_out = mempcpy(stored, zlib_header, ZLIB_HEADER_SIZE);
    deflate_planes(&stream, layout, shuffled);
    uint8_t *end = mempcpy(stream.next_out, &(uint32_t){htobe32(adler32_of(shuffled, plain_size))},
                           CHECKSUM_SIZE);
    *size = (size_t)(end - stored) + CHECKSUM_SIZE;
    memcpy(end, &(uint32_t){fletcher32(stored, *size - CHECKSUM_SIZE)}, CHECKSUM_SIZE);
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
    return inflate_exactly(stored + ZLIB_HEADER_SIZE, size - ZLIB_HEADER_SIZE, shuffled,
                           layout->chunk_rows * layout->row_size);
}
