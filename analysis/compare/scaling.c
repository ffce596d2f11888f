#include "compare/compare.h"

#include <stdlib.h>
#include <string.h>

struct scaling {
    struct runs runs;
    bool weak;
};

static double threads_of(const json_t *run)
{
    return fmax(number_at(run, "threads"), 1);
}

double scaling_size(const json_t *run)
{
    return number_at(run, "ranks") * threads_of(run);
}

static double size_of(const struct scaling *self, size_t run)
{
    return scaling_size(report_get(self->runs.reports[run], "run"));
}

/* Summed over all threads. */
static double useful_seconds(struct report *report)
{
    const json_t *time = report_get(report, "time");
    double openmp = number_at(report_get(report, "efficiency"), "openmp");
    return (number_at(time, "compute_s") + fmax(number_at(time, "openmp_wait_s"), 0)) *
           threads_of(report_get(report, "run")) * (isnan(openmp) ? 1 : openmp);
}

/* By how much time summed over threads should have grown since the first run. */
static double work_growth(const struct scaling *self, size_t run)
{
    return self->weak ? size_of(self, run) / size_of(self, 0) : 1;
}

static json_t *run_row(const struct scaling *self, size_t run)
{
    struct report *first = self->runs.reports[0], *report = self->runs.reports[run];
    double speedup =
        work_growth(self, run) * ratio_of(report_elapsed(first), report_elapsed(report));
    double compute = ratio_of(useful_seconds(first), useful_seconds(report));
    json_t *efficiency =
        JSON_OBJECT({"scaling", json_figure(speedup * size_of(self, 0) / size_of(self, run))},
                    {"computation", json_figure(compute * work_growth(self, run))});
    json_object_update(efficiency, report_get(report, "efficiency"));
    json_t *row = json_copy(report_get(report, "run"));
    json_put(row, "speedup", json_figure(speedup));
    json_put(row, "efficiency", efficiency);
    return row;
}

/* Adds each run's mean time a rank, and what the largest run loses against perfect scaling. All of
 * a rank's threads share its functions' time. */
static json_t *loss_row(const struct scaling *self, const json_t *item, const char *const *identity,
                        const char *member, const bool *measured)
{
    json_t *row = aligned_identity(item, identity), *means = json_array();
    size_t last = self->runs.count - 1;
    double lost = NAN, first = NAN;
    for (size_t run = 0; run <= last; run++) {
        struct report *report = self->runs.reports[run];
        double threads = strcmp(member, "self_s") ? 1 : threads_of(report_get(report, "run"));
        double mean = ratio_of(aligned_sum(item, run, member, measured[run]),
                               threads * report_rank_count(report));
        json_array_append_new(means, json_figure(mean));
        first = run ? first : mean;
        lost = mean - first * work_growth(self, run) * size_of(self, 0) / size_of(self, run);
    }
    json_put(row, "rank_mean_s", means);
    json_put(row, "lost_s", json_figure(lost));
    json_put(row, "lost_share",
             json_figure(ratio_of(lost, report_elapsed(self->runs.reports[last]))));
    return row;
}

/* Time in MPI is left to the call sites, which time it exactly. */
static json_t *function_losses(const struct scaling *self, bool *measured)
{
    static const char *const identity[] = {"name", "module", "file", NULL};
    size_t last = self->runs.count - 1;
    for (size_t run = 0; run <= last; run++)
        measured[run] = !isnan(sampling_period(self->runs.reports[run]));
    json_t *items = align_by(self->runs, "functions", "name"), *rows = json_array();
    EACH_JSON (item, items) {
        double before = aligned_sum(item, 0, "self_s", measured[0]);
        double after = aligned_sum(item, last, "self_s", measured[last]);
        if (!(before + after > 0) || !strcmp(text_at(json_object_get(item, "row"), "kind"), "mpi"))
            continue;
        json_t *row = loss_row(self, item, identity, "self_s", measured);
        json_put(row, "within_noise",
                 json_boolean(within_noise(before, sampling_period(self->runs.reports[0]),
                                           work_growth(self, last), after,
                                           sampling_period(self->runs.reports[last]))));
        json_array_append_new(rows, row);
    }
    json_decref(items);
    return data_sort(rows, "lost_s");
}

/* Takes over `items`. */
static json_t *timed_losses(const struct scaling *self, json_t *items, const char *const *identity,
                            const bool *measured)
{
    json_t *rows = json_array();
    EACH_JSON (item, items)
        json_array_append_new(rows, loss_row(self, item, identity, "time_s", measured));
    json_decref(items);
    return data_sort(rows, "lost_s");
}

json_t *scaling_create(struct runs runs, bool weak)
{
    static const char *const site[] = {"function", "caller", "file", "line", NULL};
    struct scaling self = {runs, weak};
    bool *measured = memory_array(runs.count, sizeof *measured);
    json_t *rows = json_array();
    for (size_t run = 0; run < runs.count; run++)
        json_array_append_new(rows, run_row(&self, run));
    json_t *scaling = JSON_OBJECT({"schema", json_integer(DATA_SCHEMA)},
                                  {"mode", json_text(weak ? "weak" : "strong")}, {"runs", rows},
                                  {"functions", function_losses(&self, measured)});
    for (size_t run = 0; run < runs.count; run++)
        measured[run] = report_has_mpi_calls(runs.reports[run]);
    json_put(scaling, "mpi_sites", timed_losses(&self, align_sites(runs), site, measured));
    memset(measured, true, runs.count);
    json_put(scaling, "regions",
             timed_losses(&self, align_by(runs, "regions", "path"),
                          (const char *const[]){"path", NULL}, measured));
    free(measured);
    return scaling;
}
