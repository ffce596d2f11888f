#include "report/series.h"

#include "schema/core.h"
#include "schema/counters.h"
#include "store/memory.h"
#include "store/row.h"

#include <stdlib.h>
#include <string.h>

enum { PLUGIN, TABLE, COLUMN, KEY, KEY_WIDTH };

struct reading {
    size_t series;
    int64_t time, value;
};

void series_set_clear(struct series_set *set)
{
    keyset_clear(&set->keys);
    free(set->items);
    *set = SERIES_SET_EMPTY;
}

static struct series describe(profile *run, const int64_t *key)
{
    const char *plugin = string_text(key[PLUGIN]), *column = string_text(key[COLUMN]);
    const char *item = string_text(key[KEY]);
    const char *table = memory_format("%s/%s", plugin, string_text(key[TABLE]));
    struct series series = {memory_format("%s %s%s%s", plugin, column, *item ? " " : "", item), "",
                            ""};
    const struct table *schema = profile_schema(run, table);
    int index = table_column(schema, column);
    if (index >= 0) {
        series.unit = schema->columns[index].unit;
        series.description = schema->columns[index].description;
        series.is_rate = schema->columns[index].merge == INSTR_SUM;
    }
    if (strcmp(table, TABLE_CORE_THREADS) == 0)
        series.name = "mpi time";
    if (strcmp(table, TABLE_COUNTERS_TOTALS) == 0) {
        series.name = item;
        EACH_ROW (event, profile_totals(run, TABLE_COUNTERS_EVENTS))
            if (row_cell(event, "event") == key[KEY])
                series.unit = row_text(event, "unit");
        series.description = "";
        series.has_gaps =
            row_cell(row_where(profile_totals(run, TABLE_COUNTERS_TOTALS), "event", key[KEY]),
                     "left_out") > 0;
    }
    return series;
}

static size_t series_of(struct series_set *set, profile *run, const int64_t *key)
{
    size_t known = set->keys.count;
    size_t index = keyset_add(&set->keys, key);
    if (index == known) {
        set->items = memory_reserve(set->items, &set->capacity, known + 1, sizeof *set->items);
        set->items[index] = describe(run, key);
    }
    return index;
}

static int by_series_and_time(const void *left, const void *right)
{
    const struct reading *a = left, *b = right;
    if (a->series != b->series)
        return a->series < b->series ? -1 : 1;
    return (a->time > b->time) - (a->time < b->time);
}

static size_t read_sorted(struct series_set *set, profile *run, const struct table *log,
                          struct reading *readings)
{
    const int key_columns[KEY_WIDTH] = {table_column(log, "plugin"), table_column(log, "table"),
                                        table_column(log, "column"), table_column(log, "key")};
    int time = table_column(log, "time"), value = table_column(log, "value");
    size_t count = 0;
    for (size_t row = 0; row < table_rows(log); row++) {
        if (table_cell(log, row, time) < 0 || table_cell(log, row, value) == INSTR_NOT_MEASURED)
            continue;
        int64_t key[KEY_WIDTH];
        for (int i = 0; i < KEY_WIDTH; i++)
            key[i] = table_cell(log, row, key_columns[i]);
        readings[count++] = (struct reading){series_of(set, run, key), table_cell(log, row, time),
                                             table_cell(log, row, value)};
    }
    qsort(readings, count, sizeof *readings, by_series_and_time);
    return count;
}

struct series_step *series_steps(struct series_set *set, profile *run, int rank, size_t *count)
{
    struct table *log = profile_rank_table(run, TABLE_CORE_TIMELINE, rank);
    struct reading *readings = memory_array(table_rows(log), sizeof *readings);
    size_t reading_count = read_sorted(set, run, log, readings);
    table_destroy(log);

    struct series_step *steps = memory_array(reading_count, sizeof *steps);
    struct reading last = {0};
    *count = 0;
    for (const struct reading *now = readings; now < readings + reading_count; now++) {
        if (now->series != last.series)
            last = (struct reading){.series = now->series};
        if (now->time == last.time)
            continue;
        double value = (double)now->value;
        if (set->items[now->series].is_rate)
            value = (value - (double)last.value) * 1e9 / (double)(now->time - last.time);
        if (value > 0 || !set->items[now->series].has_gaps)
            steps[(*count)++] = (struct series_step){now->series, last.time, now->time, value};
        last = *now;
    }
    free(readings);
    return steps;
}
