#include "merge/prepare.h"

#include "merge/tables.h"
#include "merge/translate.h"
#include "schema/core.h"
#include "schema/mpi.h"
#include "schema/sampler.h"
#include "store/memory.h"
#include "store/row.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    DEFAULT_LOG_ROWS = 4000000,
    FEWEST_LOG_ROWS = 64,
    ACTIVITY_ROWS = 1000000,
    FEWEST_SLICES = 16,
    MOST_SLICES = 256,
    SAMPLES_A_SLICE = 4,
};

static const instr_column activity_columns[] = {
    {"start", INSTR_TIMESTAMP, INSTR_LAST, 0, "ns", "of the slice, since the rank's start"},
    {"end", INSTR_TIMESTAMP, INSTR_LAST, 0, "ns", "of the slice"},
    {"compute", INSTR_DURATION, INSTR_SUM, 0, "ns", "sampled CPU time outside MPI, all threads"},
    {"mpi", INSTR_DURATION, INSTR_SUM, 0, "ns", "sampled time inside MPI calls, blocked too"},
};
enum { SLICE_COMPUTE = 2, SLICE_MPI };

static size_t clamp(size_t value, size_t low, size_t high)
{
    return value < low ? low : value > high ? high : value;
}

static int64_t to_cell(double value)
{
    return value < 0x1p62 ? (int64_t)value : INT64_C(1) << 62;
}

/* `only` is the event, or 0 for blocked time, which counts only inside MPI. */
static void add_to_slices(struct table *slices, double width, const struct table *log, int64_t only)
{
    int time = table_column(log, "time"), event = table_column(log, "event");
    int weight = table_column(log, "weight"), call = table_column(log, "mpi_function");
    double scale = log ? ldexp(1, log->kept_level) : 0;
    for (size_t row = 0; row < table_rows(log); row++) {
        bool in_mpi = table_cell(log, row, call) > 0;
        if ((only ? table_cell(log, row, event) != only : !in_mpi) ||
            table_cell(log, row, time) < 0 || table_cell(log, row, weight) < 0)
            continue;
        /* A long system call or wait is sampled at its end, and may span several slices. */
        double end = (double)table_cell(log, row, time),
               length = (double)table_cell(log, row, weight);
        size_t at = clamp(to_cell(end / width), 0, slices->row_count - 1);
        for (double part; length > 0; length -= part, end -= part, at--) {
            double room = (double)to_cell(end > width * (double)at ? end - width * (double)at : 0);
            part = at && room < length ? room : length;
            cell_add(table_row(slices, at) + (in_mpi ? SLICE_MPI : SLICE_COMPUTE),
                     to_cell(part * scale));
        }
    }
}

/* Binned before the logs are thinned further, so it is as fine as the rank file allows. */
static void add_activity(struct rank_data *data, size_t rank_count)
{
    const struct table *samples = rank_data_find(data, TABLE_SAMPLER_SAMPLES);
    const struct table *looks = rank_data_find(data, TABLE_SAMPLER_BLOCKED_SAMPLES);
    int64_t clock = time_event_of(rank_data_find(data, TABLE_SAMPLER_EVENTS));
    size_t rows = table_rows(samples) + table_rows(looks);
    if (!clock || !rows || data->wall_ns <= 0)
        return;
    size_t count = clamp(rows / SAMPLES_A_SLICE, 1,
                         clamp(ACTIVITY_ROWS / rank_count, FEWEST_SLICES, MOST_SLICES));
    double width = (double)data->wall_ns / (double)count;
    struct table *slices = TABLE_CREATE(
        "profile/activity", "Each rank's run in slices, estimated from samples", activity_columns);
    slices->flags = INSTR_LOG_TABLE;
    for (size_t i = 0; i < count; i++)
        table_append(slices, (int64_t[]){to_cell(width * (double)i),
                                         to_cell(width * (double)(i + 1)), 0, 0});
    add_to_slices(slices, width, samples, clock);
    add_to_slices(slices, width, looks, 0);
    rank_data_add(data, slices);
}

/* Drops whole levels, as the log itself does, so that ranks keep matching rows. */
static void thin_log(struct table *log, size_t most)
{
    int level = table_column(log, "level");
    if (level < 0 || log->row_count <= most)
        return;
    size_t counts[64] = {0}, left = log->row_count, kept = 0;
    for (size_t row = 0; row < log->row_count; row++)
        counts[table_cell(log, row, level) & 63]++;
    int lowest = 0;
    while (left > most && left > counts[lowest])
        left -= counts[lowest++];
    for (size_t row = 0; row < log->row_count; row++)
        if ((table_cell(log, row, level) & 63) >= lowest)
            memmove(table_row(log, kept++), table_row(log, row),
                    log->column_count * sizeof(int64_t));
    if (kept < log->row_count && lowest > log->kept_level)
        log->kept_level = lowest;
    log->row_count = kept;
}

/* A plugin named like one of the profile's own groups gains a '_'. */
static void avoid_own_groups(const struct rank_data *data, struct table *table)
{
    const char *name = table->name;
    if (!is_in_own_group(name))
        return;
    int group = (int)strcspn(name, "/");
    while (rank_data_find(data, name))
        name = memory_format("%.*s_%s", group, name, name + group);
    table->name = name;
}

/* The profile's own first column has that name. */
static void avoid_rank_column(struct table *table)
{
    int column = table_column(table, "rank");
    if (column < 0)
        return;
    const char *name = "rank";
    while (table_column(table, name) >= 0)
        name = memory_format("%s_", name);
    table->columns[column].name = name;
}

/* A rank that could not sample must not count as one that spent no time in any function. */
static void drop_if_unsampled(struct rank_data *data)
{
    const struct table *events = rank_data_find(data, TABLE_SAMPLER_EVENTS);
    int available = table_column(events, "available");
    if (available < 0 || table_find(events, available, true) >= 0)
        return;
    table_destroy(rank_data_take(data, TABLE_SAMPLER_PROFILE));
    table_destroy(rank_data_take(data, TABLE_SAMPLER_BLOCKED));
}

static bool is_wanted(const struct table *table, const char *const *only)
{
    static const char *const needed[] = {
        TABLE_CORE_MODULES, TABLE_CORE_SOURCE_LINES, TABLE_CORE_STACKS,   TABLE_CORE_THREADS,
        TABLE_MPI_SITES,    TABLE_SAMPLER_PROFILE,   TABLE_SAMPLER_EVENTS};
    for (size_t i = 0; only && i < sizeof needed / sizeof *needed; i++)
        if (strcmp(table->name, needed[i]) == 0)
            return true;
    for (const char *const *name = only; name && *name; name++)
        if (strcmp(table->name, *name) == 0)
            return true;
    return !only;
}

void prepare_rank(struct rank_data *data, struct paths *paths,
                  const struct profile_options *options, size_t rank_count)
{
    for (size_t i = 0; i < data->table_count; i++) {
        avoid_own_groups(data, data->tables[i]);
        avoid_rank_column(data->tables[i]);
    }
    drop_if_unsampled(data);
    add_activity(data, rank_count);
    size_t share = (options->log_rows > 0 ? options->log_rows : DEFAULT_LOG_ROWS) / rank_count;
    for (size_t i = data->table_count; i--;) {
        struct table *table = data->tables[i];
        if (!is_wanted(table, options->only))
            table_destroy(rank_data_take(data, table->name));
        else if (table->flags & INSTR_LOG_TABLE)
            thin_log(table, clamp(share, FEWEST_LOG_ROWS, SIZE_MAX));
    }
    translate_rank(data, paths, options->mpi_internals);
}
