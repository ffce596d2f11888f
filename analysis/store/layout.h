/* A table's rows as bytes: plain, row after row, or shuffled, byte by byte of all the rows. */
#ifndef INSTR_STORE_LAYOUT_H
#define INSTR_STORE_LAYOUT_H

#include "store/table.h"

/* Longer strings are cut. */
#define LAYOUT_MAX_STRING 32768

struct layout {
    size_t *widths; /* bytes of each column */
    size_t row_size;
    size_t row_count, chunk_rows;
};

/* Raises each column's width to what the table's cells need. */
void layout_measure(const struct table *table, size_t *widths);

/* For `row_count` rows of these widths, which are copied. */
struct layout layout_create(const size_t *widths, size_t column_count, size_t row_count);
struct layout layout_of(const struct table *table);
void layout_clear(struct layout *layout);

/* All the rows, plain and one after another. The caller frees them. */
uint8_t *layout_encode(const struct layout *layout, const struct table *table);

/* One chunk's bytes, with `count` rows from `first` on and zeros after them. The caller frees them.
 */
uint8_t *layout_shuffle(const struct layout *layout, const struct table *table, size_t first,
                        size_t count);

/* These append rows to a table: plain ones, or some of a shuffled chunk's. */
void layout_decode(const struct layout *layout, const uint8_t *bytes, size_t count,
                   struct table *table);
void layout_unshuffle(const struct layout *layout, const uint8_t *chunk, size_t first, size_t count,
                      struct table *table);

#endif
