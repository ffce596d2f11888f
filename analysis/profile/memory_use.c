#include "profile/memory_use.h"

#include "present/units.h"
#include "profile/trend.h"
#include "schema/core.h"
#include "schema/heap.h"
#include "schema/os.h"
#include "store/keyset.h"
#include "store/memory.h"
#include "store/row.h"

#include <stdlib.h>
#include <string.h>

/* instr itself may add 16 MB. */
static const double LEAST_GROWTH = 32 << 20, LEAST_SHARE = 0.05;

/* Of a limit: with less left, the kernel may kill at any moment. */
static const double NEARLY_FULL = 0.02;

static struct readings readings_of(const struct table *timeline, const char *name)
{
    struct readings series = {0};
    int column = table_column(timeline, "column");
    int64_t wanted = string_id(name), plugin = string_id("os");
    EACH_ROW (row, timeline)
        if (table_cell(timeline, row.index, column) == wanted &&
            row_cell(row, "plugin") == plugin && row_cell(row, "time") >= 0 &&
            row_cell(row, "value") >= 0)
            *APPEND(series.at, series.count) = (struct trend_point){
                cell_seconds(row_cell(row, "time")), cell_value(row_cell(row, "value"))};
    readings_sort(series);
    return series;
}

static void judge_growth(struct memory_use *use, const struct table *timeline)
{
    struct readings own = readings_of(timeline, "anonymous_memory");
    struct readings peaks = readings_of(timeline, "peak_memory"),
                    steady = readings_steady_part(own);
    if (own.count > 1)
        use->flush_interval = own.at[own.count - 1].time - own.at[own.count - 2].time;
    if (steady.count >= TREND_FEWEST_READINGS) {
        use->since = steady.at[0].time;
        use->until = steady.at[steady.count - 1].time;
        use->growth = trend_slope(steady);
        use->is_judged = !isnan(use->growth);
        double grown = use->growth * (use->until - use->since);
        use->is_growing = grown >= fmax(LEAST_GROWTH, LEAST_SHARE * steady.at[0].value) &&
                          trend_keeps_rising(steady, peaks, use->growth);
    }
    free(own.at);
    free(peaks.at);
}

static struct memory_use *use_of(struct memory_use *uses, const struct profile_run *run,
                                 struct row row)
{
    int64_t rank = row_cell(row, "rank");
    return rank >= 0 && rank < run->ranks ? &uses[rank] : NULL;
}

static void read_levels(struct memory_use *uses, profile *run)
{
    struct memory_use *use;
    EACH_ROW (row, profile_table(run, TABLE_OS_PROCESS))
        if ((use = use_of(uses, profile_run(run), row))) {
            use->resident = cell_value(row_cell(row, "resident_memory"));
            use->peak = cell_value(row_cell(row, "peak_memory"));
        }
    EACH_ROW (row, profile_table(run, TABLE_OS_MEMORY))
        if ((use = use_of(uses, profile_run(run), row))) {
            use->cgroup = row_text(row, "cgroup");
            use->limit = cell_value(row_cell(row, "limit"));
            use->available = cell_value(row_cell(row, "available"));
            use->oom_kills = cell_value(row_cell(row, "oom_kills"));
        }
}

/* The ranks of one host under one limit. */
struct pool {
    double available, growth, oom_kills;
};

static enum memory_kill judge_kill(const struct memory_use *use, const char *state)
{
    if (strcmp(state, "killed") != 0)
        return MEMORY_NOT_KILLED;
    if (use->oom_kills > 0)
        return MEMORY_KILLED;
    return use->available <= NEARLY_FULL * use->limit ||
                   use->exhausted_in <= 2 * use->flush_interval
               ? MEMORY_LIKELY_KILLED
               : MEMORY_NOT_KILLED;
}

static size_t pool_of(struct keyset *pools, const struct profile_rank *rank,
                      const struct memory_use *use)
{
    return keyset_add(pools, (int64_t[]){string_id(rank->host), string_id(use->cgroup)});
}

static void share_limits(struct memory_use *uses, const struct profile_run *run)
{
    struct keyset keys = {.width = 2};
    struct pool *pools = memory_array((size_t)run->ranks, sizeof *pools);
    for (int rank = 0; rank < run->ranks; rank++)
        pools[rank] = (struct pool){NAN, 0, NAN};
    for (int rank = 0; rank < run->ranks; rank++) {
        const struct memory_use *use = &uses[rank];
        struct pool *pool = &pools[pool_of(&keys, &run->rank[rank], use)];
        *pool = (struct pool){fmin(pool->available, use->available),
                              pool->growth + (use->is_growing ? use->growth : 0),
                              fmax(pool->oom_kills, use->oom_kills)};
    }
    for (int rank = 0; rank < run->ranks; rank++) {
        struct memory_use *use = &uses[rank];
        const struct pool *pool = &pools[pool_of(&keys, &run->rank[rank], use)];
        use->available = pool->available;
        use->oom_kills = pool->oom_kills;
        use->exhausted_in = ratio_of(pool->available, pool->growth);
        use->kill = judge_kill(use, run->rank[rank].state);
    }
    free(pools);
    keyset_clear(&keys);
}

struct memory_use *memory_use_create(profile *run)
{
    int ranks = profile_run(run)->ranks;
    struct memory_use *uses = memory_array((size_t)ranks, sizeof *uses);
    for (int rank = 0; rank < ranks; rank++)
        uses[rank] = (struct memory_use){NAN, NAN, .growth = NAN, NAN, NAN, NAN, "", NAN, NAN, NAN};
    read_levels(uses, run);
    for (int rank = 0; rank < ranks; rank++) {
        struct table *timeline = profile_rank_table(run, TABLE_CORE_TIMELINE, rank);
        judge_growth(&uses[rank], timeline);
        table_destroy(timeline);
    }
    share_limits(uses, profile_run(run));
    return uses;
}

/* ---- By call path ---- */

/* Gives the keyset the times of the flushes at which the rank was judged, in order. */
static void find_flushes(struct keyset *times, struct table *history, const struct memory_use *use)
{
    /* Its first columns are rank and time. */
    if (table_rows(history) > 0 && history->column_count >= 2)
        table_sort(history, 2);
    /* The plugin's rows come a moment before the timeline's of the same flush. */
    double since = use->since - fmin(use->flush_interval, 1) / 4;
    EACH_ROW (row, history) {
        int64_t time = row_cell(row, "time");
        if (cell_seconds(time) >= since && cell_seconds(time) <= use->until)
            keyset_add(times, &time);
    }
}

/* `series` has the flushes' times. A path that has no row at one held next to nothing. */
static double steady_growth(struct readings series, const struct keyset *times,
                            const struct table *history, int64_t stack)
{
    int column = table_column(history, "stack");
    for (size_t i = 0; i < series.count; i++)
        series.at[i].value = 0;
    EACH_ROW (row, history) {
        if (table_cell(history, row.index, column) != stack)
            continue;
        ptrdiff_t flush = keyset_find(times, &(int64_t){row_cell(row, "time")});
        if (flush >= 0)
            series.at[flush].value += fmax(cell_value(row_cell(row, "live")), 0);
    }
    double slope = trend_slope(series);
    return trend_keeps_rising(series, (struct readings){0}, slope) ? slope : 0;
}

bool memory_use_add_heap_growth(profile *run, int rank, const struct memory_use *use,
                                double *growth)
{
    struct table *history =
        use->is_judged ? profile_rank_table(run, TABLE_HEAP_HISTORY, rank) : NULL;
    struct keyset times = {.width = 1}, stacks = {.width = 1};
    find_flushes(&times, history, use);
    struct readings series = {memory_array(times.count, sizeof *series.at), times.count};
    for (size_t i = 0; i < series.count; i++)
        series.at[i].time = cell_seconds(*keyset_key(&times, i));
    EACH_ROW (row, series.count >= TREND_FEWEST_READINGS ? history : NULL) {
        int64_t stack = row_cell(row, "stack");
        size_t known = stacks.count;
        if ((uint64_t)stack < profile_code(run)->stack_count &&
            keyset_add(&stacks, &stack) == known)
            growth[stack] += steady_growth(series, &times, history, stack);
    }
    free(series.at);
    keyset_clear(&stacks);
    keyset_clear(&times);
    table_destroy(history);
    return series.count >= TREND_FEWEST_READINGS;
}
