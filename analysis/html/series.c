/* Counters and plugin values, in equal slices of time. Each rank's time counts from its own start,
 * since the clocks of hosts may disagree. */
#include "report/series.h"
#include "html/data.h"
#include "report/slices.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_SERIES = 96 };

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
        slices_add(covered, slicing, step->start, step->end, 1);
        slices_add(integral, slicing, step->start, step->end, step->value);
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
