#include "store/table.h"

#include "store/keyset.h"
#include "store/memory.h"

#include <stdlib.h>
#include <string.h>

struct table *table_create(const char *name, const char *description, const instr_column *columns,
                           size_t column_count)
{
    struct table *table = memory_array(1, sizeof *table);
    table->name = string_keep(name);
    table->description = string_keep(description);
    table->scope = INSTR_PER_RANK;
    for (size_t i = 0; i < column_count; i++)
        table_add_column(table, &columns[i]);
    return table;
}

struct table *table_create_like(const struct table *model)
{
    struct table *table = memory_array(1, sizeof *table);
    *table = *model;
    table->row_count = table->row_capacity = 0;
    table->cells = NULL;
    table->columns = memory_array(model->column_count, sizeof *table->columns);
    for (size_t i = 0; i < model->column_count; i++)
        table->columns[i] = model->columns[i];
    return table;
}

void table_destroy(struct table *table)
{
    if (!table)
        return;
    free(table->columns);
    free(table->cells);
    free(table);
}

static bool name_is_taken(const struct table *table, const char *pooled)
{
    for (size_t i = 0; i < table->column_count; i++)
        if (table->columns[i].name == pooled)
            return true;
    return false;
}

int table_add_column(struct table *table, const instr_column *column)
{
    instr_column kept = *column;
    kept.name = string_keep(column->name);
    kept.unit = string_keep(column->unit);
    kept.description = string_keep(column->description);
    while (!*kept.name || name_is_taken(table, kept.name))
        kept.name = memory_format("%s_", kept.name);
    size_t capacity = table->column_count;
    table->columns = memory_reserve(table->columns, &capacity, capacity + 1, sizeof kept);
    table->columns[table->column_count] = kept;
    table->row_capacity = 0;
    return (int)table->column_count++;
}

int64_t *table_add_rows(struct table *table, size_t count)
{
    table->cells = memory_reserve(table->cells, &table->row_capacity, table->row_count + count,
                                  table->column_count * sizeof *table->cells);
    table->row_count += count;
    return table_row(table, table->row_count - count);
}

void table_append(struct table *table, const int64_t *cells)
{
    memcpy(table_add_rows(table, 1), cells, table->column_count * sizeof *cells);
}

int table_column(const struct table *table, const char *name)
{
    for (size_t i = 0; table && i < table->column_count; i++)
        if (*table->columns[i].name == *name && strcmp(table->columns[i].name, name) == 0)
            return (int)i;
    return -1;
}

ptrdiff_t table_find(const struct table *table, int column, int64_t value)
{
    for (size_t row = 0; column >= 0 && row < table_rows(table); row++)
        if (table_cell(table, row, column) == value)
            return (ptrdiff_t)row;
    return -1;
}

static int compare_rows(const void *left, const void *right, void *leading)
{
    const struct table *table = leading;
    const int64_t *a = left, *b = right;
    for (size_t i = 0; i < table->column_count; i++) {
        if (a[i] == b[i])
            continue;
        if (table->columns[i].type == INSTR_STRING)
            return strcmp(string_text(a[i]), string_text(b[i]));
        return a[i] < b[i] ? -1 : 1;
    }
    return 0;
}

void table_sort(struct table *table, size_t column_count)
{
    struct table leading = {.columns = table->columns, .column_count = column_count};
    if (table->row_count > 1)
        qsort_r(table->cells, table->row_count, table->column_count * sizeof *table->cells,
                compare_rows, &leading);
}

size_t table_key_count(const struct table *table)
{
    size_t count = 0;
    while (!(table->flags & INSTR_LOG_TABLE) && count < table->column_count &&
           table->columns[count].merge == INSTR_KEY)
        count++;
    return count;
}

void table_merge_row(struct table *table, size_t row, const int64_t *cells, size_t key_count)
{
    int64_t *into = table_row(table, row);
    for (size_t i = key_count; i < table->column_count; i++)
        into[i] = cell_merge(column_rule(&table->columns[i]), into[i], cells[i]);
}

void table_fold(struct table *table)
{
    struct keyset keys = {.width = table_key_count(table)};
    keyset_reserve(&keys, table->row_count);
    for (size_t row = 0; row < table->row_count; row++) {
        const int64_t *cells = table_row(table, row);
        size_t known = keys.count, number = keyset_add(&keys, cells);
        if (number == known)
            memmove(table_row(table, number), cells, table->column_count * sizeof *cells);
        else
            table_merge_row(table, number, cells, keys.width);
    }
    table->row_count = keys.count;
    keyset_clear(&keys);
}
