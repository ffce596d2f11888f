#include "session/timeline.h"

#include "schema/core.h"
#include "session/clock.h"
#include "session/logs.h"
#include "session/string_pool.h"

enum { MOST_SERIES = 64 }; /* for each column */

static const instr_column columns[] = SCHEMA_COLUMNS(TABLE_CORE_TIMELINE_COLUMNS);

struct totals {
    uint32_t column;
    int key_column; /* or -1 */
    int count;
    int64_t keys[MOST_SERIES], values[MOST_SERIES];
};

static instr_table *timeline;

bool instr_timeline_declare(void)
{
    timeline = instr_table_declare(
        "core", &(instr_table_spec){INSTR_TABLE_OF(columns), .scope = INSTR_PER_RANK,
                                    .name = SCHEMA_NAME(TABLE_CORE_TIMELINE), .version = 1,
                                    .flags = INSTR_LOG_TABLE, .description = "Values over time"});
    return timeline != NULL;
}

static void add_row(instr_table *table, int thread, const int64_t *cells, void *user)
{
    (void)thread;
    struct totals *totals = user;
    int64_t key = totals->key_column < 0 ? 0 : cells[totals->key_column];
    int at = 0;
    while (at < totals->count && totals->keys[at] != key)
        at++;
    if (cells[totals->column] == INSTR_NOT_MEASURED || at == MOST_SERIES)
        return;
    if (at == totals->count) {
        totals->keys[totals->count++] = key;
        totals->values[at] = INSTR_NOT_MEASURED;
    }
    int merge = table->spec.columns[totals->column].merge;
    instr_cell_merge(&totals->values[at], merge == INSTR_LAST ? INSTR_SUM : merge,
                     cells[totals->column]);
}

static int series_key(const instr_table *table)
{
    for (uint32_t i = 0; i < table->key_count; i++)
        if (table->spec.columns[i].flags & INSTR_TIMELINE &&
            table->spec.columns[i].type == INSTR_STRING)
            return (int)i;
    return -1;
}

static void record_column(instr_table *table, uint32_t index, uint64_t now, int level)
{
    const instr_column *column = &table->spec.columns[index];
    struct totals totals = {.column = index, .key_column = series_key(table)};
    instr_rows_visit(table, INSTR_ROWS_PEEK, add_row, &totals);
    for (int i = 0; i < totals.count; i++) {
        int64_t value = totals.values[i];
        if (column->type == INSTR_DURATION)
            value = (int64_t)((double)value * 1e9 / instr_clock_ticks_per_second());
        instr_log_append(timeline, NULL, level,
                         (int64_t[]){(int64_t)now, instr_core_string(table->plugin),
                                     instr_core_string(table->spec.name),
                                     instr_core_string(column->name), totals.keys[i], value});
    }
}

void instr_timeline_record(bool last)
{
    static uint64_t flushes;
    /* Thinning then leaves evenly spaced flushes. */
    int level = last || flushes == 0 ? INSTR_LEVELS - 1 : __builtin_ctzll(flushes);
    flushes++;
    if (level < instr_log_kept_level(timeline))
        return;
    uint64_t now = instr_ticks();
    for (int id = 0; id < instr_table_count(); id++) {
        instr_table *table = instr_table_at(id);
        if (instr_table_is_log(table))
            continue;
        for (uint32_t i = table->key_count; i < table->spec.column_count; i++)
            if (table->spec.columns[i].flags & INSTR_TIMELINE &&
                table->spec.columns[i].type <= INSTR_DURATION)
                record_column(table, i, now, level);
    }
}
