/* Optimal partitioning proposes the levels, generously. Then the least certain step is dropped, by
 * a t-test of its two neighbours, until all that remain pass. */
#include "compare/change_points.h"

#include "store/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SHORTEST = CHANGE_POINTS_SHORTEST_LEVEL, VALUES_AN_OUTLIER = 20, LONG_LEVEL = 10 };

/* In standard deviations. */
#define OUTLIER 5.0
#define SAMPLING_NOISE 3.0

/* The chance of a false alarm at one given place, where something else has changed. */
#define SUSPECTED_FALSE_ALARMS 0.002

/* Timings have a long tail, which one or two values do not average out. */
#define SHORT_LEVEL_CAUTION 1.5

struct sums {
    double plain, squares;
};

struct series {
    const struct change_test *test;
    size_t count;
    size_t *indexes; /* in what was given */
    double *values;
    struct sums *typical;        /* running sums, less the first value and without the outliers */
    size_t *starts, level_count; /* starts[level_count] is `count` */
};

static int compare_doubles(const void *first, const void *second)
{
    double a = *(const double *)first, b = *(const double *)second;
    return (a > b) - (a < b);
}

/* The value with that many below it; between two for a half. */
static double ranked(const double *values, size_t count, double below)
{
    double *sorted = memcpy(memory_array(count, sizeof *sorted), values, count * sizeof *sorted);
    qsort(sorted, count, sizeof *sorted, compare_doubles);
    double value = (sorted[(size_t)floor(below)] + sorted[(size_t)ceil(below)]) / 2;
    free(sorted);
    return value;
}

static double median(const double *values, size_t count)
{
    return ranked(values, count, (double)(count - 1) / 2);
}

/* From the differences of neighbours, which few steps disturb. */
static double rough_scatter(const struct series *self)
{
    const double median_difference = 0.954; /* of two values of a standard normal variable */
    double *differences = memory_array(self->count, sizeof *differences);
    for (size_t i = 1; i < self->count; i++)
        differences[i - 1] = fabs(self->values[i] - self->values[i - 1]);
    double scatter = self->count > 1 ? median(differences, self->count - 1) / median_difference : 0;
    free(differences);
    return scatter;
}

static void accumulate(struct sums *sums, size_t index, double value)
{
    sums[index + 1] = (struct sums){sums[index].plain + value, sums[index].squares + value * value};
}

/* An outlier counts as the median around it, unless there are so many that they are the scatter. */
static void sum_up(struct series *self, double scatter)
{
    size_t count = self->count;
    double *around = memory_array(count, sizeof *around);
    double *distances = memory_array(count, sizeof *distances);
    for (size_t i = 0; i < count; i++) {
        size_t reach = (size_t)fmin(SHORTEST - 1, (double)(i < count - 1 - i ? i : count - 1 - i));
        around[i] = i == 0 && count > SHORTEST ? median(self->values, SHORTEST)
                                               : median(self->values + i - reach, 2 * reach + 1);
        distances[i] = fabs(self->values[i] - around[i]);
    }
    size_t most = 1 + count / VALUES_AN_OUTLIER;
    double limit = count > most ? ranked(distances, count, (double)(count - 1 - most)) : INFINITY;
    limit = fmax(limit, OUTLIER * scatter);
    for (size_t i = 0; i < count; i++) {
        accumulate(self->typical, i,
                   (distances[i] > limit ? around[i] : self->values[i]) - self->values[0]);
    }
    free(distances);
    free(around);
}

static double mean(const struct sums *sums, size_t first, size_t end)
{
    return (sums[end].plain - sums[first].plain) / (double)(end - first);
}

/* About the mean. */
static double squares(const struct sums *sums, size_t first, size_t end)
{
    double sum = sums[end].plain - sums[first].plain;
    double result = sums[end].squares - sums[first].squares - sum * sum / (double)(end - first);
    return result > 0 ? result : 0;
}

/* The latest value may be the start of something. The first alone is an outlier, as from cold
 * caches. */
static bool may_be_level(const struct series *self, size_t first, size_t end)
{
    return end - first >= SHORTEST || (first == 0 && end > 1) || end == self->count;
}

static void propose_levels(struct series *self, double scatter)
{
    size_t count = self->count, *previous = memory_array(count + 1, sizeof *previous);
    double *costs = memory_array(count + 1, sizeof *costs);
    double penalty =
        3 * log((double)count) * scatter * scatter + 1e-9 * squares(self->typical, 0, count);
    for (size_t end = 1; end <= count && count >= CHANGE_POINTS_FEWEST_VALUES; end++) {
        costs[end] = squares(self->typical, 0, end);
        for (size_t first = 2; first < end && may_be_level(self, first, end); first++) {
            double cost = costs[first] + penalty + squares(self->typical, first, end);
            if (cost < costs[end]) {
                costs[end] = cost;
                previous[end] = first;
            }
        }
    }
    for (size_t end = count; end; end = previous[end])
        self->level_count++;
    for (size_t end = count, level = self->level_count; level; end = previous[end])
        self->starts[level--] = end;
    free(costs);
    free(previous);
}

static double variance(const struct sums *sums, size_t first, size_t end)
{
    return end - first > 1 ? squares(sums, first, end) / (double)(end - first - 1) : 0;
}

/* Within the levels from `first` to before `end`. */
static double pooled_variance(const struct series *self, size_t first, size_t end)
{
    double sum = 0, freedom = 0;
    for (size_t level = first; level < end && level < self->level_count; level++) {
        sum += squares(self->typical, self->starts[level], self->starts[level + 1]);
        freedom += (double)(self->starts[level + 1] - self->starts[level] - 1);
    }
    return sum / freedom;
}

/* Wallace's approximation of Student's distribution, for both tails. */
static double chance_of(double t, double freedom)
{
    double z = sqrt(freedom * log1p(t * t / freedom)) * (8 * freedom + 1) / (8 * freedom + 3);
    return erfc(z / M_SQRT2);
}

static double farthest_from_mean(const struct series *self, size_t first, size_t end)
{
    double centre = mean(self->typical, first, end) + self->values[0], farthest = 0;
    for (size_t i = first; i < end; i++)
        farthest = fmax(farthest, fabs(self->values[i] - centre));
    return farthest;
}

/* Above 1 for a step, from the level before this one, that is not to be believed or is too small.
 */
static double doubt_of(const struct series *self, size_t level)
{
    const struct change_test *test = self->test;
    size_t first = self->starts[level - 1], split = self->starts[level];
    size_t end = self->starts[level + 1];
    double left = (double)(split - first), right = (double)(end - split);
    double before = mean(self->typical, first, split) + self->values[0];
    double after = mean(self->typical, split, end) + self->values[0], step = fabs(after - before);
    if (left + right < CHANGE_POINTS_FEWEST_VALUES || step == 0 ||
        step < fmax(test->least_step, test->least_share * fabs(before)) ||
        step < SAMPLING_NOISE * sqrt(test->period * (fabs(before) / left + fabs(after) / right)))
        return INFINITY;
    /* A short level may itself be an outlier, so it must stand out from those too. */
    bool is_short = fmin(left, right) < SHORTEST;
    if (is_short &&
        step < SHORT_LEVEL_CAUTION * (left > right ? farthest_from_mean(self, first, split)
                                                   : farthest_from_mean(self, split, end)))
        return INFINITY;
    /* A few values may agree by chance, as when a loss comes and goes, so look further around. */
    double pooled = pooled_variance(self, level - 1, level + 1);
    if (fmin(left, right) < LONG_LEVEL)
        pooled = fmax(pooled, pooled_variance(self, level > 1 ? level - 2 : 0, level + 2));
    double error = sqrt(fmax(pooled, variance(self->typical, first, split)) / left +
                        fmax(pooled, variance(self->typical, split, end)) / right);
    if (error == 0)
        return 0;
    double chance =
        chance_of(step / error / (is_short ? SHORT_LEVEL_CAUTION : 1), left + right - 2);
    if (test->suspected && test->suspected[self->indexes[split]])
        return chance / SUSPECTED_FALSE_ALARMS;
    return chance * (double)(self->count - 1) / test->false_alarms;
}

/* Moves the start of a level to where it best divides it from the one before. */
static void place_start(struct series *self, size_t level)
{
    if (level == 0 || level >= self->level_count)
        return;
    size_t first = self->starts[level - 1], end = self->starts[level + 1];
    double least = INFINITY;
    for (size_t split = first + 1; split < end; split++) {
        double cost = squares(self->typical, first, split) + squares(self->typical, split, end);
        if (cost < least && may_be_level(self, first, split) && may_be_level(self, split, end)) {
            least = cost;
            self->starts[level] = split;
        }
    }
}

static bool drop_most_doubtful(struct series *self)
{
    size_t worst = 0;
    double most = 1;
    for (size_t level = 1; level < self->level_count; level++) {
        double doubt = doubt_of(self, level);
        if (doubt > most) {
            most = doubt;
            worst = level;
        }
    }
    if (!worst)
        return false;
    memmove(self->starts + worst, self->starts + worst + 1,
            (self->level_count-- - worst) * sizeof *self->starts);
    place_start(self, worst - 1);
    place_start(self, worst);
    return true;
}

struct level *change_points_find(const double *values, size_t count, const struct change_test *test,
                                 size_t *level_count)
{
    struct series self = {test, .indexes = memory_array(count, sizeof *self.indexes),
                          .values = memory_array(count, sizeof *self.values),
                          .typical = memory_array(count + 1, sizeof *self.typical),
                          .starts = memory_array(count + 1, sizeof *self.starts)};
    for (size_t i = 0; i < count; i++)
        if (isfinite(values[i])) {
            self.indexes[self.count] = i;
            self.values[self.count++] = values[i];
        }
    if (self.count) {
        double scatter = rough_scatter(&self);
        sum_up(&self, scatter);
        propose_levels(&self, scatter);
    }
    while (drop_most_doubtful(&self))
        continue;
    struct level *levels = memory_array(*level_count = self.level_count, sizeof *levels);
    for (size_t i = 0; i < self.level_count; i++) {
        size_t first = self.starts[i], end = self.starts[i + 1];
        levels[i] = (struct level){
            self.indexes[first], end - first, median(self.values + first, end - first),
            end - first > 1 ? sqrt(variance(self.typical, first, end)) : NAN};
    }
    free(self.indexes);
    free(self.values);
    free(self.typical);
    free(self.starts);
    return levels;
}
