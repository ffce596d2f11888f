#include "profile/trend.h"

#include "store/memory.h"

#include <math.h>
#include <stdlib.h>

enum { PARTS = TREND_FEWEST_READINGS - 1, READINGS_THAT_RULE_OUT_CHURN = 16 };
enum { MOST_SLOPE_READINGS = 32 };

/* The first and last parts of a run, in which it sets up and tears down. */
static const double EDGE = 0.1;

static int by_first_double(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

void readings_sort(struct readings series)
{
    if (series.count)
        qsort(series.at, series.count, sizeof *series.at, by_first_double);
}

static struct readings between(struct readings all, double since, double until)
{
    for (; all.count && all.at[0].time < since; all.count--)
        all.at++;
    while (all.count && all.at[all.count - 1].time > until)
        all.count--;
    return all;
}

struct readings readings_steady_part(struct readings all)
{
    if (all.count < 2)
        return (struct readings){0};
    double end = all.at[all.count - 1].time;
    struct readings part = between(all, fmax(all.at[1].time, EDGE * end), end);
    while (part.count > 1 && part.at[part.count - 1].time > (1 - EDGE) * end &&
           part.at[part.count - 1].value < part.at[part.count - 2].value)
        part.count--;
    return part;
}

double trend_slope(struct readings series)
{
    if (series.count < TREND_FEWEST_READINGS)
        return NAN;
    double slopes[MOST_SLOPE_READINGS * MOST_SLOPE_READINGS / 2];
    size_t count = 0, step = (series.count - 1) / MOST_SLOPE_READINGS + 1;
    for (size_t i = 0; i < series.count; i += step)
        for (size_t j = i + step; j < series.count; j += step)
            if (series.at[j].time > series.at[i].time)
                slopes[count++] = (series.at[j].value - series.at[i].value) /
                                  (series.at[j].time - series.at[i].time);
    qsort(slopes, count, sizeof *slopes, by_first_double);
    return count ? (slopes[count / 2] + slopes[(count - 1) / 2]) / 2 : NAN;
}

/* Whether the level that it never again falls below rises in each third, and most surely in the
 * last, where a ramp levels off. The last `tail` readings only bound that level. */
static bool floor_rises(struct readings series, size_t tail, double slope)
{
    if (series.count < TREND_FEWEST_READINGS + tail)
        return false;
    size_t at = series.count - 1;
    double floor = series.at[at].value;
    while (tail--)
        floor = fmin(floor, series.at[--at].value);
    struct trend_point later = {series.at[at].time, floor};
    double start = series.at[0].time, length = later.time - start;
    for (size_t part = PARTS; part--;) {
        double edge = start + length * (double)part / PARTS;
        do
            floor = fmin(floor, series.at[--at].value);
        while (at > part && (series.at[at].time + series.at[at - 1].time) / 2 >= edge);
        double least = (part == PARTS - 1 ? 0.5 : 0.25) * slope * (later.time - series.at[at].time);
        if (!(later.value - floor > least))
            return false;
        later = (struct trend_point){series.at[at].time, floor};
    }
    return true;
}

static bool highest_reading_rises(struct readings series, double slope)
{
    struct readings highest = {memory_array(series.count, sizeof *series.at), series.count};
    for (size_t i = 0; i < series.count; i++)
        highest.at[i] = (struct trend_point){
            series.at[i].time, fmax(series.at[i].value, i ? highest.at[i - 1].value : 0)};
    bool rises = floor_rises(highest, 0, slope);
    free(highest.at);
    return rises;
}

/* A few readings of a level that comes and goes can rise by chance, but its peaks do not. Many
 * readings stand in for the peaks, which a large start-up may have set for good. */
bool trend_keeps_rising(struct readings series, struct readings peaks, double slope)
{
    if (!(slope > 0) || !floor_rises(series, series.count / 8, slope))
        return false;
    if (floor_rises(between(peaks, series.at[0].time, series.at[series.count - 1].time), 0, slope))
        return true;
    return (!peaks.count || series.count >= READINGS_THAT_RULE_OUT_CHURN) &&
           highest_reading_rises(series, slope);
}
