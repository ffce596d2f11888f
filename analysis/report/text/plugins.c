/* Plugins' tables, shown only by what their columns say of themselves. */
#include "report/text/text.h"

#include <stdlib.h>
#include <string.h>

enum { ROWS_SHOWN = 5 };

static bool is_key(const instr_column *column)
{
    return column->merge == INSTR_KEY;
}

static bool is_number(const instr_column *column)
{
    return column->type == INSTR_INTEGER || data_column_is_time(column);
}

static bool is_shown(const instr_column *column, bool everything)
{
    return is_key(column) || everything || (column->flags & INSTR_HEADLINE);
}

static struct figure figure_of(const instr_column *column, double value)
{
    return units_value(value, data_column_is_time(column) ? "ns" : column->unit);
}

static const char *label_of(const char *name)
{
    char *label = must(strdup(name));
    for (char *space = label; (space = strchr(space, '_'));)
        *space = ' ';
    const char *kept = string_keep(label);
    free(label);
    return kept;
}

static void add_cell(struct text *text, struct grid *grid, const instr_column *column, int64_t cell)
{
    json_t *value = data_cell(text->report, column, cell);
    if (json_is_string(value))
        grid_text(grid, json_string_value(value));
    else if (json_is_object(value))
        grid_text(grid, text_site(value));
    else if (json_is_array(value))
        grid_function(grid, STYLE_PLAIN, "",
                      json_string_value(json_array_get(value, json_array_size(value) - 1)));
    else if (json_is_integer(value) && (!is_number(column) || (is_key(column) && !*column->unit)))
        grid_cell(grid, STYLE_PLAIN, "%lld", (long long)cell);
    else
        grid_figure(grid, figure_of(column, cell_value(cell)));
    json_decref(value);
}

/* A table without keys has one row, which reads best turned on its side. */
static void print_values(struct text *text, const struct summary *summary, bool everything)
{
    const struct table *totals = summary->totals;
    struct grid *grid =
        grid_create(totals->scope == INSTR_PER_NODE ? "<|>total|>node min|>mean|>max|>on|~"
                                                    : "<|>total|>rank min|>mean|>max|>on|~");
    for (size_t i = 0; i < totals->column_count; i++) {
        const instr_column *column = &totals->columns[i];
        if (!is_shown(column, everything))
            continue;
        const struct spread *spread = summary_spread(summary, 0, (int)i);
        bool varies = is_number(column) && spread->ranks > 1;
        grid_text(grid, label_of(column->name));
        if (varies && column->merge != INSTR_SUM)
            grid_text(grid, "");
        else
            add_cell(text, grid, column, table_row(totals, 0)[i]);
        grid_text(grid, varies ? figure_of(column, (double)spread->min).text : "");
        grid_text(grid, varies ? figure_of(column, spread->mean).text : "");
        grid_text(grid, varies ? figure_of(column, (double)spread->max).text : "");
        grid_cell(grid, STYLE_FAINT, "%s",
                  varies && spread->max > spread->min
                      ? memory_format("%lld", (long long)spread->max_rank)
                      : "");
        grid_cell(grid, STYLE_FAINT, "%s", everything ? column->description : "");
    }
    grid_print(grid, &text->page);
}

/* The value that rows are ranked by: the first headline time, or else the first headline number. */
static int ranking_column(const struct table *table, bool everything)
{
    int ranking = -1;
    for (int i = (int)table->column_count - 1; i >= 0; i--) {
        const instr_column *column = &table->columns[i];
        if (!is_key(column) && is_number(column) && is_shown(column, everything) &&
            (ranking < 0 || column->type == INSTR_DURATION ||
             table->columns[ranking].type != INSTR_DURATION))
            ranking = i;
    }
    return ranking;
}

static void print_rows(struct text *text, const struct table *table, bool everything)
{
    struct grid *grid = grid_create("");
    for (size_t i = 0; i < table->column_count; i++) {
        const instr_column *column = &table->columns[i];
        bool is_code = column->type == INSTR_STACK || column->type == INSTR_ADDRESS;
        if (is_shown(column, everything))
            grid_column(grid,
                        is_code                        ? '@'
                        : column->type == INSTR_STRING ? '<'
                                                       : '>',
                        label_of(column->name));
    }
    int ranking = ranking_column(table, everything);
    json_t *order = json_array();
    EACH_ROW (row, table)
        json_array_append_new(
            order, JSON_OBJECT({"row", json_cell((int64_t)row.index)},
                               {"by", json_cell(table_cell(table, row.index, ranking))}));
    EACH_JSON (ranked, data_sort(order, "by")) {
        if (grid_rows(grid) == text_limit(text, ROWS_SHOWN))
            break;
        const int64_t *cells = table_row(table, (size_t)number_at(ranked, "row"));
        for (size_t i = 0; i < table->column_count; i++)
            if (is_shown(&table->columns[i], everything))
                add_cell(text, grid, &table->columns[i], cells[i]);
    }
    json_decref(order);
    text_finish_list(text, grid, table->row_count, memory_format("--table %s", table->name));
}

/* A log has no keys to merge by, so its headline values are summed up as min, mean and max. */
static void print_log(struct text *text, const struct table *log)
{
    struct grid *grid = grid_create("<|>rows|>min|>mean|>max");
    for (size_t i = 0; i < log->column_count; i++) {
        const instr_column *column = &log->columns[i];
        if (!(column->flags & INSTR_HEADLINE) || !is_number(column))
            continue;
        double count = 0, sum = 0, min = NAN, max = NAN;
        EACH_ROW (row, log) {
            double value = cell_value(table_row(log, row.index)[i]);
            if (isnan(value) ||
                !report_shows(text->report, row_cell(row, "rank"), row_cell(row, "thread")))
                continue;
            count++;
            sum += value;
            min = fmin(min, value);
            max = fmax(max, value);
        }
        grid_text(grid, label_of(column->name));
        grid_figure(grid, units_count(count));
        grid_figure(grid, figure_of(column, min));
        grid_figure(grid, figure_of(column, ratio_of(sum, count)));
        grid_figure(grid, figure_of(column, max));
    }
    grid_print(grid, &text->page);
}

bool text_merged_table(struct text *text, const char *name, bool everything)
{
    const struct summary *summary = report_summary(text->report, name);
    if (!summary || table_rows(summary->totals) == 0 || summary->totals->column_count == 0)
        return false;
    page_heading(&text->page, name, "%s", profile_schema(text->report->profile, name)->description);
    if (is_key(&summary->totals->columns[0]))
        print_rows(text, summary->totals, everything);
    else
        print_values(text, summary, everything);
    return true;
}

static bool has_headline(const struct table *schema)
{
    for (size_t i = 0; i < schema->column_count; i++)
        if (schema->columns[i].flags & INSTR_HEADLINE)
            return true;
    return false;
}

void text_plugins(struct text *text)
{
    profile *source = text->report->profile;
    for (const char *const *name = profile_table_names(source); *name; name++) {
        const struct table *schema =
            data_is_plugin_table(*name) ? profile_schema(source, *name) : NULL;
        if (!schema || !has_headline(schema))
            continue;
        if (!(schema->flags & INSTR_LOG_TABLE)) {
            text_merged_table(text, *name, false);
        } else if (table_rows(profile_table(source, *name)) > 0) {
            page_heading(&text->page, *name, "%s", schema->description);
            print_log(text, profile_table(source, *name));
        }
    }
}
