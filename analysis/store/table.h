/* A table in memory: named columns of int64 cells. Like store/memory.h, nothing here fails. */
#ifndef INSTR_STORE_TABLE_H
#define INSTR_STORE_TABLE_H

#include "store/strings.h"

#include <instr/plugin.h>
#include <stdbool.h>

/* A column type beyond instr_column_type, for derived tables: the cell holds a double's bits. */
#define TABLE_REAL 15

struct table {
    const char *name; /* "mpi/sites". This and every other text here is pooled, and never NULL. */
    const char *description;
    enum instr_scope scope;
    uint32_t flags, version; /* INSTR_LOG_TABLE */
    int kept_level;          /* a log holds one row in 2^level; over several ranks, the highest */
    int64_t lost;            /* rows dropped or folded for lack of room; over several, the sum */
    size_t column_count;
    instr_column *columns;
    size_t row_count, row_capacity;
    int64_t *cells; /* row after row */
};

/* An empty per-rank table. The columns are copied. */
struct table *table_create(const char *name, const char *description, const instr_column *columns,
                           size_t column_count);
#define TABLE_CREATE(name, description, columns)                                                   \
    table_create(name, description, columns, sizeof(columns) / sizeof *(columns))

/* An empty table with the name, columns and facts of `model`. */
struct table *table_create_like(const struct table *model);
void table_destroy(struct table *table);

/* Only while the table has no rows. Returns the new column's index. A name that is taken, or empty,
 * gains a '_'. */
int table_add_column(struct table *table, const instr_column *column);

/* Appends rows, not initialised, and returns the first. Earlier row pointers become invalid. */
int64_t *table_add_rows(struct table *table, size_t count);
void table_append(struct table *table, const int64_t *cells);

/* The column's index, or -1; also -1 for a NULL table. */
int table_column(const struct table *table, const char *name);

/* 0 for a NULL table, so that a loop over an absent table needs no test. */
static inline size_t table_rows(const struct table *table)
{
    return table ? table->row_count : 0;
}

static inline int64_t *table_row(const struct table *table, size_t row)
{
    return table->cells + row * table->column_count;
}

/* INSTR_NOT_MEASURED for column -1. */
static inline int64_t table_cell(const struct table *table, size_t row, int column)
{
    return column < 0 ? INSTR_NOT_MEASURED : table_row(table, row)[column];
}

/* "" for column -1. */
static inline const char *table_text(const struct table *table, size_t row, int column)
{
    return string_text(table_cell(table, row, column));
}

/* The first row whose cell in `column` is `value`, or -1. */
ptrdiff_t table_find(const struct table *table, int column, int64_t value);

/* Orders rows by their first `column_count` columns, strings by their text. */
void table_sort(struct table *table, size_t column_count);

/* How many leading columns are keys; 0 in a log. */
size_t table_key_count(const struct table *table);

/* Merges the values among `cells` into a row, by their columns' rules. */
void table_merge_row(struct table *table, size_t row, const int64_t *cells, size_t key_count);

/* Merges rows with equal keys into the first of them. */
void table_fold(struct table *table);

/* Whether a column's cells are amounts, rather than names of things. */
static inline bool column_is_numeric(const instr_column *column)
{
    return column->type == INSTR_INTEGER || column->type == INSTR_DURATION ||
           column->type == INSTR_TIMESTAMP;
}

/* The rule by which a value merges: one that is no amount can only be kept. */
static inline int column_rule(const instr_column *column)
{
    return column_is_numeric(column) ? column->merge : INSTR_LAST;
}

/* Where a sum stops instead of wrapping around, as the cycles of a large run would. */
#define CELL_TOO_LARGE INT64_MAX

static inline bool cell_is_known(int64_t cell)
{
    return cell != INSTR_NOT_MEASURED && cell != CELL_TOO_LARGE;
}

/* Two cells merged by an instr_column_merge. One that was not measured leaves the other as it is.
 */
static inline int64_t cell_merge(int rule, int64_t old, int64_t value)
{
    if (old == INSTR_NOT_MEASURED || value == INSTR_NOT_MEASURED)
        return old == INSTR_NOT_MEASURED ? value : old;
    int64_t sum;
    if (rule == INSTR_SUM)
        return __builtin_add_overflow(old, value, &sum) ? CELL_TOO_LARGE : sum;
    if (rule == INSTR_MIN || rule == INSTR_MAX)
        return (value < old) == (rule == INSTR_MIN) ? value : old;
    return old;
}

#endif
