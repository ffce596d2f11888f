#include "store/layout.h"

#include "store/memory.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

/* Within HDF5's default chunk cache, and little to inflate for the sake of one rank's rows. */
enum { CHUNK_BYTES = 256 << 10 };

void layout_measure(const struct table *table, size_t *widths)
{
    for (size_t i = 0; i < table->column_count; i++) {
        bool is_text = table->columns[i].type == INSTR_STRING;
        size_t width = is_text ? 1 : sizeof(int64_t);
        int64_t last = 0;
        for (size_t row = 0; is_text && row < table->row_count; row++) {
            if (table_row(table, row)[i] == last)
                continue;
            last = table_row(table, row)[i];
            size_t needed = strnlen(string_text(last), LAYOUT_MAX_STRING - 1) + 1;
            width = needed > width ? needed : width;
        }
        widths[i] = width > widths[i] ? width : widths[i];
    }
}

struct layout layout_create(const size_t *widths, size_t column_count, size_t row_count)
{
    struct layout layout = {memory_array(column_count, sizeof *widths), .row_count = row_count};
    for (size_t i = 0; i < column_count; i++)
        layout.row_size += layout.widths[i] = widths[i];
    /* Chunks of equal fill, since the last is stored whole. */
    size_t most = layout.row_size ? CHUNK_BYTES / layout.row_size + 1 : 1;
    size_t chunks = (row_count + most - 1) / most;
    layout.chunk_rows = chunks ? (row_count + chunks - 1) / chunks : 1;
    return layout;
}

struct layout layout_of(const struct table *table)
{
    size_t *widths = memory_array(table->column_count, sizeof *widths);
    layout_measure(table, widths);
    struct layout layout = layout_create(widths, table->column_count, table->row_count);
    free(widths);
    return layout;
}

void layout_clear(struct layout *layout)
{
    free(layout->widths);
    *layout = (struct layout){0};
}

/* Byte B of row R of a column goes to out[R * row_step + B * byte_step], which is zero so far. */
struct target {
    uint8_t *out;
    size_t row_step, byte_step;
};

static void place_numbers(struct target to, const int64_t *cells, size_t stride, size_t count)
{
    uint64_t used = 0;
    for (size_t row = 0; row < count; row++)
        used |= (uint64_t)cells[row * stride];
    for (unsigned shift = 0; shift < 64 && used >> shift; shift += 8, to.out += to.byte_step)
        for (size_t row = 0; row < count; row++)
            to.out[row * to.row_step] = (uint8_t)((uint64_t)cells[row * stride] >> shift);
}

static void place_texts(struct target to, const int64_t *cells, size_t stride, size_t count,
                        size_t width)
{
    for (size_t row = 0; row < count; row++, to.out += to.row_step) {
        const char *text = string_text(cells[row * stride]);
        for (size_t i = 0; text[i] && i + 1 < width; i++)
            to.out[i * to.byte_step] = (uint8_t)text[i];
    }
}

static void place_rows(struct target to, const struct layout *layout, const struct table *table,
                       size_t first, size_t count)
{
    for (size_t i = 0; count && i < table->column_count; i++) {
        const int64_t *cells = table_row(table, first) + i;
        if (table->columns[i].type == INSTR_STRING)
            place_texts(to, cells, table->column_count, count, layout->widths[i]);
        else
            place_numbers(to, cells, table->column_count, count);
        to.out += layout->widths[i] * to.byte_step;
    }
}

uint8_t *layout_encode(const struct layout *layout, const struct table *table)
{
    uint8_t *bytes = memory_array(table->row_count, layout->row_size);
    place_rows((struct target){bytes, layout->row_size, 1}, layout, table, 0, table->row_count);
    return bytes;
}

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
    return (uint32_t)(high << 16 | low);
}

uint8_t *layout_compress(const struct layout *layout, const struct table *table, size_t first,
                         size_t count, size_t *size)
{
    size_t plain_size = layout->chunk_rows * layout->row_size;
    uint8_t *shuffled = memory_array(plain_size, 1);
    place_rows((struct target){shuffled, 1, layout->chunk_rows}, layout, table, first, count);

    uLongf packed_size = compressBound(plain_size);
    uint32_t checksum;
    uint8_t *packed = memory_reserve(NULL, &(size_t){0}, packed_size + sizeof checksum, 1);
    if (compress2(packed, &packed_size, shuffled, plain_size, Z_BEST_SPEED) != Z_OK)
        memory_run_out();
    free(shuffled);

    checksum = htole32(fletcher32(packed, packed_size));
    memcpy(packed + packed_size, &checksum, sizeof checksum);
    *size = packed_size + sizeof checksum;
    return packed;
}

static void decode_texts(const uint8_t *bytes, size_t row_size, size_t width, int64_t *cells,
                         size_t stride, size_t count)
{
    for (size_t row = 0; row < count; row++, bytes += row_size, cells += stride) {
        if (!*bytes)
            *cells = 0;
        else if (row && memcmp(bytes, bytes - row_size, width) == 0)
            *cells = *(cells - stride);
        else
            *cells = string_id_of((const char *)bytes, width);
    }
}

void layout_decode(const struct layout *layout, const uint8_t *bytes, size_t count,
                   struct table *table)
{
    int64_t *cells = table_add_rows(table, count);
    size_t stride = table->column_count, row_size = layout->row_size;
    for (size_t i = 0; count && i < stride; bytes += layout->widths[i++]) {
        if (table->columns[i].type == INSTR_STRING) {
            decode_texts(bytes, row_size, layout->widths[i], cells + i, stride, count);
            continue;
        }
        for (size_t row = 0; row < count; row++) {
            uint64_t word;
            memcpy(&word, bytes + row * row_size, sizeof word);
            cells[row * stride + i] = (int64_t)le64toh(word);
        }
    }
}
