/* Any plugin's table, by its own description: keyed ones merged over ranks with their spread, and
 * the start of each log. */
#include "html/data.h"
#include "present/names.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_CELLS = 8000 /* of one table */ };

json_t *html_spread(const struct spread *spread)
{
    if (!spread || spread->ranks <= 0)
        return json_null();
    return json_pack("[ooooo]", json_cell(spread->min), json_figure(spread->mean),
                     json_cell(spread->max), json_cell(spread->min_rank),
                     json_cell(spread->max_rank));
}

static bool is_amount(const instr_column *column)
{
    return column->merge != INSTR_KEY &&
           (column->type == INSTR_INTEGER || column->type == INSTR_DURATION);
}

static json_t *place_json(profile *run, int64_t address)
{
    const struct profile_frame *at = profile_site(run, address);
    const char *brief = name_brief_kept(profile_code(run)->functions[at->function].name);
    return json_text(at->line > 0
                         ? memory_format("%s (%s:%d)", brief, name_of_file(at->file), at->line)
                         : brief);
}

static json_t *cell_json(profile *run, const instr_column *column, int64_t cell)
{
    if (cell == INSTR_NOT_MEASURED)
        return json_null();
    if (cell == INSTR_FOLDED)
        return json_string(STRING_FOLDED);
    double real;
    switch (column->type) {
    case INSTR_STRING:
        return json_text(string_text(cell));
    case INSTR_ADDRESS:
        return place_json(run, cell);
    case INSTR_STACK:
        return place_json(run, profile_code(run)->stacks[cell].location);
    case TABLE_REAL:
        memcpy(&real, &cell, sizeof real);
        return json_figure(real);
    default:
        return json_integer(cell);
    }
}

/* `summary` is NULL for rows as a rank recorded them. */
static json_t *row_json(profile *run, const struct table *table, const struct summary *summary,
                        size_t row)
{
    json_t *cells = json_array(), *spreads = json_array();
    for (int i = 0; i < (int)table->column_count; i++) {
        const instr_column *column = &table->columns[i];
        json_array_append_new(cells, cell_json(run, column, table_cell(table, row, i)));
        bool varies = summary && is_amount(column);
        json_array_append_new(spreads,
                              html_spread(varies ? summary_spread(summary, row, i) : NULL));
    }
    return json_pack("{so so}", "cells", cells, "spreads", spreads);
}

static json_t *columns_json(const struct table *table)
{
    static const char *const rules[] = {[INSTR_KEY] = "key",
                                        [INSTR_SUM] = "sum",
                                        [INSTR_MIN] = "min",
                                        [INSTR_MAX] = "max",
                                        [INSTR_LAST] = "last"};
    json_t *columns = json_array();
    for (size_t i = 0; i < table->column_count; i++) {
        const instr_column *column = &table->columns[i];
        json_array_append_new(
            columns, json_pack("{so so so ss}", "name", json_text(column->name), "unit",
                               json_text(data_column_is_time(column) ? "ns" : column->unit),
                               "description", json_text(column->description), "merge",
                               column->merge <= INSTR_LAST ? rules[column->merge] : "last"));
    }
    return columns;
}

/* The column that decides which rows stay when there are too many. */
static int leading_column(const struct table *table)
{
    int leading = table_column(table, "time");
    for (int i = 0; leading < 0 && i < (int)table->column_count; i++)
        if (is_amount(&table->columns[i]) && table->columns[i].merge == INSTR_SUM)
            leading = i;
    return leading;
}

static int by_falling_cell(const void *left, const void *right, void *user)
{
    const int64_t *cells = user;
    size_t a = *(const size_t *)left, b = *(const size_t *)right;
    if (cells[a] != cells[b])
        return cells[a] > cells[b] ? -1 : 1;
    return (a > b) - (a < b);
}

static json_t *summary_rows(profile *run, const struct summary *summary)
{
    const struct table *totals = summary->totals;
    size_t *order = memory_array(totals->row_count, sizeof *order);
    int64_t *leading = memory_array(totals->row_count, sizeof *leading);
    int column = leading_column(totals);
    for (size_t row = 0; row < totals->row_count; row++) {
        order[row] = row;
        leading[row] = table_cell(totals, row, column);
    }
    qsort_r(order, totals->row_count, sizeof *order, by_falling_cell, leading);
    json_t *list = json_array();
    for (size_t i = 0; i < totals->row_count && i * totals->column_count < MOST_CELLS; i++)
        json_array_append_new(list, row_json(run, totals, summary, order[i]));
    free(leading);
    free(order);
    return list;
}

struct excerpt {
    profile *run;
    json_t *rows;
};

/* Returns 1 once there are enough. */
static int add_rows(const struct table *table, int rank, void *user)
{
    (void)rank;
    struct excerpt *excerpt = user;
    for (size_t row = 0; row < table_rows(table); row++) {
        if (json_array_size(excerpt->rows) * table->column_count >= MOST_CELLS)
            return 1;
        json_array_append_new(excerpt->rows, row_json(excerpt->run, table, NULL, row));
    }
    return 0;
}

static json_t *table_json(profile *run, const char *name, const struct table *schema)
{
    const struct summary *summary = profile_summary(run, name);
    struct excerpt excerpt = {run, summary ? summary_rows(run, summary) : json_array()};
    if (!summary)
        profile_each_rank(run, name, add_rows, &excerpt);
    int64_t total = summary ? (int64_t)summary->totals->row_count : profile_row_count(run, name);
    return json_pack("{so so sb sb so si so so so}", "name", json_text(name), "description",
                     json_text(schema->description), "merged", summary != NULL, "perNode",
                     schema->scope == INSTR_PER_NODE, "lost", json_cell(schema->lost), "keptLevel",
                     schema->kept_level, "total", json_cell(total), "columns",
                     columns_json(summary ? summary->totals : schema), "rows", excerpt.rows);
}

json_t *html_tables(const struct html_source *source)
{
    json_t *list = json_array();
    for (const char *const *name = profile_table_names(source->profile); *name; name++) {
        const struct table *schema = profile_schema(source->profile, *name);
        if (schema && data_is_plugin_table(*name))
            json_array_append_new(list, table_json(source->profile, *name, schema));
    }
    return list;
}
