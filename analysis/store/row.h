/* Reads a table's cells by column name. An absent table has no rows, and an absent column reads as
 * not measured, so code that uses these needs no test for what an older run lacks. */
#ifndef INSTR_STORE_ROW_H
#define INSTR_STORE_ROW_H

#include "store/table.h"

struct row {
    const struct table *table;
    size_t index;
};

#define EACH_ROW(name, of)                                                                         \
    for (struct row name = {(of), 0}; (name).index < table_rows((name).table); (name).index++)

static inline int64_t row_cell(struct row row, const char *column)
{
    if (!row.table)
        return INSTR_NOT_MEASURED;
    return table_cell(row.table, row.index, table_column(row.table, column));
}

static inline const char *row_text(struct row row, const char *column)
{
    return string_text(row_cell(row, column));
}

/* The first row with that cell, or one in which every column is absent. */
static inline struct row row_where(const struct table *table, const char *column, int64_t cell)
{
    int index = table_column(table, column);
    ptrdiff_t found = index < 0 ? -1 : table_find(table, index, cell);
    return found < 0 ? (struct row){NULL, 0} : (struct row){table, (size_t)found};
}

static inline struct row row_first(const struct table *table)
{
    return (struct row){table_rows(table) ? table : NULL, 0};
}

/* Adds to a sum that starts as INSTR_NOT_MEASURED. */
static inline void cell_add(int64_t *sum, int64_t cell)
{
    *sum = cell_merge(INSTR_SUM, *sum, cell);
}

#endif
