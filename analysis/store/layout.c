#include "store/layout.h"

#include "store/memory.h"

#include <stdlib.h>
#include <string.h>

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

uint8_t *layout_shuffle(const struct layout *layout, const struct table *table, size_t first,
                        size_t count)
{
    uint8_t *bytes = memory_array(layout->chunk_rows, layout->row_size);
    place_rows((struct target){bytes, 1, layout->chunk_rows}, layout, table, first, count);
    return bytes;
}

/* As struct target. */
struct source {
    const uint8_t *in;
    size_t row_step, byte_step;
};

/* Whether a byte is the same in all rows. In a shuffled chunk most are, and that is quick to see.
 */
static bool is_constant(struct source from, size_t byte, size_t count)
{
    const uint8_t *plane = from.in + byte * from.byte_step;
    return from.row_step == 1 && memcmp(plane, plane + 1, count - 1) == 0;
}

__attribute__((always_inline)) static inline void join_bytes(struct source from, size_t bytes,
                                                             uint64_t high, int64_t *cells,
                                                             size_t stride, size_t count)
{
    for (size_t row = 0; row < count; row++, from.in += from.row_step) {
        uint64_t cell = high;
#pragma GCC unroll 4
        for (size_t i = 0; i < bytes; i++)
            cell |= (uint64_t)from.in[i * from.byte_step] << 8 * i;
        cells[row * stride] = (int64_t)cell;
    }
}

static void take_numbers(struct source from, int64_t *cells, size_t stride, size_t count)
{
    size_t varying = sizeof *cells;
    uint64_t high = 0;
    while (varying && is_constant(from, varying - 1, count)) {
        varying--;
        high |= (uint64_t)from.in[varying * from.byte_step] << 8 * varying;
    }
    /* The usual counts get code without an inner loop. */
    if (varying == 0)
        join_bytes(from, 0, high, cells, stride, count);
    else if (varying == 1)
        join_bytes(from, 1, high, cells, stride, count);
    else if (varying == 2)
        join_bytes(from, 2, high, cells, stride, count);
    else if (varying == 3)
        join_bytes(from, 3, high, cells, stride, count);
    else
        join_bytes(from, varying, high, cells, stride, count);
}

static void take_texts(struct source from, int64_t *cells, size_t stride, size_t count,
                       size_t width)
{
    size_t constant = 0;
    while (constant < width && is_constant(from, constant, count))
        constant++;
    char text[LAYOUT_MAX_STRING];
    size_t length = 0;
    int64_t id = 0;
    for (size_t row = 0; row < count; row++, from.in += from.row_step) {
        bool is_same = true;
        size_t at = row ? (constant < length ? constant : length) : 0;
        for (char byte; at < width && (byte = (char)from.in[at * from.byte_step]); at++) {
            is_same = is_same && at < length && text[at] == byte;
            text[at] = byte;
        }
        if (!is_same || at != length)
            id = string_id_of(text, length = at);
        cells[row * stride] = id;
    }
}

static void take_rows(struct source from, const struct layout *layout, size_t count,
                      struct table *table)
{
    int64_t *cells = table_add_rows(table, count);
    for (size_t i = 0; count && i < table->column_count; i++) {
        if (table->columns[i].type == INSTR_STRING)
            take_texts(from, cells + i, table->column_count, count, layout->widths[i]);
        else
            take_numbers(from, cells + i, table->column_count, count);
        from.in += layout->widths[i] * from.byte_step;
    }
}

void layout_decode(const struct layout *layout, const uint8_t *bytes, size_t count,
                   struct table *table)
{
    take_rows((struct source){bytes, layout->row_size, 1}, layout, count, table);
}

void layout_unshuffle(const struct layout *layout, const uint8_t *chunk, size_t first, size_t count,
                      struct table *table)
{
    /* So many rows stay in the nearest cache while their columns are filled in turn. */
    enum { BLOCK_ROWS = 256 };
    for (size_t done = 0; done < count; done += BLOCK_ROWS)
        take_rows((struct source){chunk + first + done, 1, layout->chunk_rows}, layout,
                  count - done < BLOCK_ROWS ? count - done : BLOCK_ROWS, table);
}
