/* Any recorded table, shown by what its columns say of themselves. */
#include "report/data/data.h"

#include <stdlib.h>
#include <string.h>

bool data_is_plugin_table(const char *name)
{
    static const char *const own[] = {"core/",  "counters/", "sampler/", "mpi/",
                                      "trace/", "waits/",    NULL};
    for (const char *const *prefix = own; *prefix; prefix++)
        if (strncmp(name, *prefix, strlen(*prefix)) == 0)
            return false;
    return strchr(name, '/') != NULL;
}

bool data_column_is_time(const instr_column *column)
{
    return column->type == INSTR_DURATION || column->type == INSTR_TIMESTAMP ||
           (column->type == INSTR_INTEGER && strcmp(column->unit, "ns") == 0);
}

static json_t *call_path(const struct profile_code *code, int64_t stack)
{
    json_t *names = json_array();
    for (uint32_t node = code->stacks[stack].node; node; node = code->nodes[node].parent)
        json_array_insert_new(names, 0,
                              json_text(code->functions[code->nodes[node].function].name));
    return names;
}

json_t *data_cell(struct report *report, const instr_column *column, int64_t cell)
{
    if (cell == INSTR_NOT_MEASURED)
        return json_null();
    if (cell == INSTR_FOLDED)
        return json_text(STRING_FOLDED);
    if (column->type == INSTR_STRING)
        return json_text(string_text(cell));
    if (column->type == INSTR_STACK)
        return call_path(profile_code(report->profile), cell);
    if (column->type == INSTR_ADDRESS) {
        json_t *site = json_object();
        data_put_site(report, site, cell);
        return site;
    }
    if (column->type == TABLE_REAL) {
        double real;
        memcpy(&real, &cell, sizeof real);
        return json_figure(real);
    }
    return data_column_is_time(column) ? json_seconds(cell) : json_cell(cell);
}

static void emit_rows(struct report *report, const struct table *table, struct sink sink)
{
    if (!table)
        return;
    const char **keys = memory_array(table->column_count, sizeof *keys);
    for (size_t i = 0; i < table->column_count; i++)
        keys[i] = memory_format("%s%s", table->columns[i].name,
                                data_column_is_time(&table->columns[i]) ? "_s" : "");
    EACH_ROW (row, table) {
        int64_t rank = row_cell(row, "rank");
        if (rank >= 0 && !report_shows(report, rank, row_cell(row, "thread")))
            continue;
        json_t *object = json_object();
        for (size_t i = 0; i < table->column_count; i++)
            json_put(object, keys[i],
                     data_cell(report, &table->columns[i], table_row(table, row.index)[i]));
        sink.take(object, sink.user);
    }
    free(keys);
}

void data_table_rows(struct report *report, struct source source, struct sink sink)
{
    const struct table *schema = profile_schema(report->profile, source.name);
    if (!schema)
        return;
    bool is_log = schema->flags & INSTR_LOG_TABLE;
    if (!is_log && !profile_summary(report->profile, source.name)) {
        emit_rows(report, profile_table(report->profile, source.name), sink);
    } else if (!is_log && !source.per_rank) {
        emit_rows(report, report_totals(report, source.name), sink);
    } else {
        for (int rank = 0; rank < report->run->ranks; rank++) {
            if (!report_shows(report, rank, PROFILE_ALL))
                continue;
            struct table *rows = profile_rank_table(report->profile, source.name, rank);
            emit_rows(report, rows, sink);
            table_destroy(rows);
        }
    }
}
