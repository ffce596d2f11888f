#include "compare/compare.h"

#include <stdlib.h>
#include <string.h>

struct scaling {
    struct runs runs;
    bool weak;
};

static double ranks_of(const struct scaling *self, size_t run)
{
    return self->runs.reports[run]->run->ranks;
}

/* By how much time summed over ranks should have grown since the first run. */
static double work_growth(const struct scaling *self, size_t run)
{
    return self->weak ? ranks_of(self, run) / ranks_of(self, 0) : 1;
}

static json_t *run_row(const struct scaling *self, size_t run)
{
    struct report *first = self->runs.reports[0], *report = self->runs.reports[run];
    double speedup =
        work_growth(self, run) * ratio_of(report_elapsed(first), report_elapsed(report));
    double compute = ratio_of(number_at(report_get(first, "time"), "compute_s"),
                              number_at(report_get(report, "time"), "compute_s"));
    json_t *efficiency =
        JSON_OBJECT({"scaling", json_figure(speedup * ranks_of(self, 0) / ranks_of(self, run))},
                    {"computation", json_figure(compute * work_growth(self, run))});
    json_object_update(efficiency, report_get(report, "efficiency"));
    json_t *row = json_copy(report_get(report, "run"));
    json_put(row, "speedup", json_figure(speedup));
    json_put(row, "efficiency", efficiency);
    return row;
}

/* Adds each run's mean time a rank, and what the largest run loses against perfect scaling. */
static json_t *loss_row(const struct scaling *self, const json_t *item, const char *const *identity,
                        const char *member, const bool *measured)
{
    json_t *row = aligned_identity(item, identity), *means = json_array();
    size_t last = self->runs.count - 1;
    double lost = NAN, first = NAN;
    for (size_t run = 0; run <= last; run++) {
        double mean = ratio_of(aligned_sum(item, run, member, measured[run]),
                               report_rank_count(self->runs.reports[run]));
        json_array_append_new(means, json_figure(mean));
        first = run ? first : mean;
        lost = mean - first * work_growth(self, run) * ranks_of(self, 0) / ranks_of(self, run);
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
