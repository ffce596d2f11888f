/* The ranks' activity, counters and plugin values, in equal slices of time. Each rank's time counts
 * from its own start, since the clocks of hosts may disagree. */
#include "html/data.h"
#include "report/series.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_SLICES = 160, FEWEST_SLICES = 8, MOST_SERIES = 96 };

/* Slices much shorter than this would hold too few samples to show anything but noise. */
#define SHORTEST_SLICE_NS 25e6

struct slicing {
    int count;
    double length;
};

static struct slicing slicing_of(const struct profile_run *run)
{
    double wall = fmax(1, (double)run->wall);
    int count = (int)fmax(FEWEST_SLICES, fmin(MOST_SLICES, wall / SHORTEST_SLICE_NS));
    return (struct slicing){count, wall / count};
}

/* Adds to each slice `density` times the part of the interval that falls into it. */
static void spread_over(double *slices, struct slicing slicing, int64_t start, int64_t end,
                        double density)
{
    double first = fmin(fmax(0, (double)start / slicing.length), slicing.count);
    for (int i = (int)first; i < slicing.count && i * slicing.length < (double)end; i++) {
        double overlap =
            fmin((double)end, (i + 1) * slicing.length) - fmax((double)start, i * slicing.length);
        slices[i] += density * fmax(0, overlap);
    }
}

struct group_activity {
    double alive[MOST_SLICES], compute[MOST_SLICES], mpi[MOST_SLICES];
};

struct activity {
    const struct html_source *source;
    struct slicing slicing;
    struct group_activity *groups;
};

static int add_activity(const struct table *rows, int rank, void *user)
{
    struct activity *activity = user;
    struct group_activity *group = &activity->groups[rank / activity->source->group_size];
    int start_column = table_column(rows, "start"), end_column = table_column(rows, "end");
    int compute_column = table_column(rows, "compute"), mpi_column = table_column(rows, "mpi");
    for (size_t row = 0; row < table_rows(rows); row++) {
        int64_t start = table_cell(rows, row, start_column),
                end = table_cell(rows, row, end_column);
        int64_t compute = table_cell(rows, row, compute_column);
        int64_t mpi = table_cell(rows, row, mpi_column);
        if (start < 0 || end <= start || compute < 0 || mpi < 0)
            continue;
        double length = (double)(end - start);
        spread_over(group->alive, activity->slicing, start, end, 1);
        spread_over(group->compute, activity->slicing, start, end, (double)compute / length);
        spread_over(group->mpi, activity->slicing, start, end, (double)mpi / length);
    }
    return 0;
}

/* Percentages of the group's time, or of its CPU time where threads make that the greater. */
static json_t *percentages(const struct group_activity *group, const double *part, int count)
{
    json_t *list = json_array();
    for (int i = 0; i < count; i++) {
        double whole = fmax(group->alive[i], group->compute[i] + group->mpi[i]);
        json_array_append_new(list, whole > 0 ? json_integer(lround(100 * part[i] / whole))
                                              : json_null());
    }
    return list;
}

json_t *html_activity(const struct html_source *source)
{
    if (profile_row_count(source->profile, "profile/activity") <= 0)
        return json_null();
    struct activity activity = {source, slicing_of(source->run),
                                memory_array((size_t)source->group_count, sizeof *activity.groups)};
    profile_each_rank(source->profile, "profile/activity", add_activity, &activity);
    json_t *rows = json_array();
    int count = activity.slicing.count;
    for (int i = 0; i < source->group_count; i++) {
        const struct group_activity *group = &activity.groups[i];
        json_array_append_new(rows, json_pack("{so so}", "compute",
                                              percentages(group, group->compute, count), "mpi",
                                              percentages(group, group->mpi, count)));
    }
    free(activity.groups);
    return rows;
}

/* One series over the ranks that have a value in each slice. */
struct band {
    double sum[MOST_SLICES], low[MOST_SLICES], high[MOST_SLICES];
    int ranks[MOST_SLICES];
};

/* Adds one rank's steps of one series. */
static void widen_band(struct band *band, struct slicing slicing, const struct series_step *steps,
                       size_t count)
{
    double covered[MOST_SLICES] = {0}, integral[MOST_SLICES] = {0};
    for (const struct series_step *step = steps; step < steps + count; step++) {
        spread_over(covered, slicing, step->start, step->end, 1);
        spread_over(integral, slicing, step->start, step->end, step->value);
    }
    for (int i = 0; i < slicing.count; i++) {
        if (covered[i] <= 0)
            continue;
        double value = integral[i] / covered[i];
        band->low[i] = band->ranks[i] ? fmin(band->low[i], value) : value;
        band->high[i] = band->ranks[i] ? fmax(band->high[i], value) : value;
        band->sum[i] += value;
        band->ranks[i]++;
    }
}

static json_t *band_json(const struct series *series, const struct band *band, int count)
{
    json_t *points = json_array();
    for (int i = 0; i < count; i++)
        json_array_append_new(points, band->ranks[i]
                                          ? json_pack("[ooo]", json_figure(band->low[i]),
                                                      json_figure(band->sum[i] / band->ranks[i]),
                                                      json_figure(band->high[i]))
                                          : json_null());
    return json_pack("{so so so sb so}", "name", json_text(series->name), "unit",
                     json_text(series->unit), "description", json_text(series->description),
                     "isRate", series->is_rate, "points", points);
}

json_t *html_series(const struct html_source *source)
{
    struct slicing slicing = slicing_of(source->run);
    struct series_set set = SERIES_SET_EMPTY;
    struct band *bands = memory_array(MOST_SERIES, sizeof *bands);
    for (int rank = 0; rank < source->run->ranks; rank++) {
        size_t count;
        struct series_step *steps = series_steps(&set, source->profile, rank, &count);
        for (size_t first = 0, end = 0; first < count; first = end) {
            while (end < count && steps[end].series == steps[first].series)
                end++;
            if (steps[first].series < MOST_SERIES)
                widen_band(&bands[steps[first].series], slicing, steps + first, end - first);
        }
        free(steps);
    }
    json_t *list = json_array();
    for (size_t i = 0; i < set.keys.count && i < MOST_SERIES; i++)
        json_array_append_new(list, band_json(&set.items[i], &bands[i], slicing.count));
    json_t *result = json_pack("{so sI}", "rows", list, "total", (json_int_t)set.keys.count);
    free(bands);
    series_set_clear(&set);
    return result;
}
