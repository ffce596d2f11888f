/* OpenMP efficiency in the program's named regions, from the logged samples that fall within their
 * logged instances. */
#include "schema/core.h"
#include "schema/sampler.h"
#include "store/derived.h"
#include "store/memory.h"
#include "store/row.h"
#include "store/search.h"
#include "threads/private.h"

#include <math.h>
#include <stdlib.h>

enum { LEAST_SAMPLES = 50 };

/* Over the samples up to a moment, or over those in a region. */
struct sums {
    int64_t until;
    double samples, available, work;
};

struct series {
    struct sums *all;
    size_t count;
};

static int compare_moments(const void *left, const void *right)
{
    const struct sums *a = left, *b = right;
    return (a->until > b->until) - (a->until < b->until);
}

static void read_log(const teams *self, int rank, const char *name, struct series *series)
{
    const struct team *team = &self->ranks[rank];
    struct table *log = profile_rank_table(self->run, name, rank);
    const char *event = table_column(log, "event") < 0 ? NULL : profile_time_event(self->run);
    EACH_ROW (row, log) {
        const struct team_node *node = teams_node(self, row_cell(row, "stack"));
        bool leads = row_cell(row, "thread") == team->leader;
        double time = ldexp((double)row_cell(row, "weight"), log->kept_level);
        if ((leads || node->region) && time > 0 && row_cell(row, "mpi_function") <= 0 &&
            (!event || row_text(row, "event") == event))
            *APPEND(series->all, series->count) =
                (struct sums){row_cell(row, "time"), leads, leads ? time * team->threads : 0,
                              node->activity == ACTIVITY_WORK ? time : 0};
    }
    table_destroy(log);
}

static void add(struct sums *sum, struct sums more, double sign)
{
    sum->samples += sign * more.samples;
    sum->available += sign * more.available;
    sum->work += sign * more.work;
}

static struct sums sums_before(const struct series *series, double time)
{
    size_t low = PARTITION_POINT(i, series->count, (double)series->all[i].until < time);
    return low ? series->all[low - 1] : (struct sums){0};
}

static void add_rank(const teams *self, int rank, struct keyset *paths, struct series *regions)
{
    struct table *events = profile_rank_table(self->run, TABLE_CORE_REGION_EVENTS, rank);
    struct series series = {0};
    if (table_rows(events)) {
        read_log(self, rank, TABLE_SAMPLER_SAMPLES, &series);
        read_log(self, rank, TABLE_SAMPLER_BLOCKED_SAMPLES, &series);
    }
    if (series.count)
        qsort(series.all, series.count, sizeof *series.all, compare_moments);
    for (size_t i = 1; i < series.count; i++)
        add(&series.all[i], series.all[i - 1], 1);
    EACH_ROW (row, events) {
        if (row_cell(row, "thread") != self->ranks[rank].leader)
            continue;
        size_t path = keyset_add(paths, (int64_t[]){row_cell(row, "path")});
        struct sums *sum =
            path >= regions->count ? APPEND(regions->all, regions->count) : &regions->all[path];
        double start = (double)row_cell(row, "start");
        add(sum, sums_before(&series, start + (double)row_cell(row, "duration")), 1);
        add(sum, sums_before(&series, start), -1);
    }
    free(series.all);
    table_destroy(events);
}

struct table *teams_tabulate_named_regions(const teams *self)
{
    struct table *table = DERIVED_CREATE(DERIVED_TEAM_REGIONS, "OpenMP efficiency by region");
    struct keyset paths = {.width = 1};
    struct series regions = {0};
    for (int rank = 0; rank < profile_run(self->run)->ranks; rank++)
        if (self->ranks[rank].time > 0 && !self->ranks[rank].blocks_at_work)
            add_rank(self, rank, &paths, &regions);
    for (size_t i = 0; i < regions.count; i++)
        if (regions.all[i].samples >= LEAST_SAMPLES)
            table_append(
                table,
                (int64_t[]){*keyset_key(&paths, i),
                            cell_of_real(fmin(regions.all[i].work / regions.all[i].available, 1))});
    free(regions.all);
    keyset_clear(&paths);
    return table;
}
