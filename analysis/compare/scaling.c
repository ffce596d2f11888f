#include "compare/compare.h"

#include <stdlib.h>
#include <string.h>

struct study {
    struct runs runs;
    bool weak;
};

static double ranks_of(const struct study *study, size_t run)
{
    return study->runs.reports[run]->run->ranks;
}

/* By how much time summed over ranks should have grown since the first run. */
static double work_growth(const struct study *study, size_t run)
{
    return study->weak ? ranks_of(study, run) / ranks_of(study, 0) : 1;
}

static json_t *run_row(const struct study *study, size_t run)
{
    struct report *first = study->runs.reports[0], *report = study->runs.reports[run];
    double speedup =
        work_growth(study, run) * ratio_of(report_elapsed(first), report_elapsed(report));
    double compute = ratio_of(number_at(report_get(first, "time"), "compute_s"),
                              number_at(report_get(report, "time"), "compute_s"));
    json_t *efficiency =
        JSON_OBJECT({"scaling", json_figure(speedup * ranks_of(study, 0) / ranks_of(study, run))},
                    {"computation", json_figure(compute * work_growth(study, run))});
    json_object_update(efficiency, report_get(report, "efficiency"));
    json_t *row = json_copy(report_get(report, "run"));
    json_put(row, "speedup", json_figure(speedup));
    json_put(row, "efficiency", efficiency);
    return row;
}

/* Adds each run's mean time a rank, and what the largest run loses against perfect scaling. */
static json_t *loss_row(const struct study *study, const json_t *item, const char *const *identity,
                        const char *member, const bool *measured)
{
    json_t *row = aligned_identity(item, identity), *means = json_array();
    size_t last = study->runs.count - 1;
    double lost = NAN, first = NAN;
    for (size_t run = 0; run <= last; run++) {
        double mean = ratio_of(aligned_sum(item, run, member, measured[run]),
                               report_rank_count(study->runs.reports[run]));
        json_array_append_new(means, json_figure(mean));
        first = run ? first : mean;
        lost = mean - first * work_growth(study, run) * ranks_of(study, 0) / ranks_of(study, run);
    }
    json_put(row, "rank_mean_s", means);
    json_put(row, "lost_s", json_figure(lost));
    json_put(row, "lost_share",
             json_figure(ratio_of(lost, report_elapsed(study->runs.reports[last]))));
    return row;
}

/* Time in MPI is left to the call sites, which time it exactly. */
static json_t *function_losses(const struct study *study, bool *measured)
{
    static const char *const identity[] = {"name", "module", "file", NULL};
    size_t last = study->runs.count - 1;
    for (size_t run = 0; run <= last; run++)
        measured[run] = !isnan(sampling_period(study->runs.reports[run]));
    json_t *items = align_by(study->runs, "functions", "name"), *rows = json_array();
    EACH_JSON (item, items) {
        double before = aligned_sum(item, 0, "self_s", measured[0]);
        double after = aligned_sum(item, last, "self_s", measured[last]);
        if (!(before + after > 0) || !strcmp(text_at(json_object_get(item, "row"), "kind"), "mpi"))
            continue;
        json_t *row = loss_row(study, item, identity, "self_s", measured);
        json_put(row, "within_noise",
                 json_boolean(within_noise(before, sampling_period(study->runs.reports[0]),
                                           work_growth(study, last), after,
                                           sampling_period(study->runs.reports[last]))));
        json_array_append_new(rows, row);
    }
    json_decref(items);
    return data_sort(rows, "lost_s");
}

/* Takes over `items`. */
static json_t *timed_losses(const struct study *study, json_t *items, const char *const *identity,
                            const bool *measured)
{
    json_t *rows = json_array();
    EACH_JSON (item, items)
        json_array_append_new(rows, loss_row(study, item, identity, "time_s", measured));
    json_decref(items);
    return data_sort(rows, "lost_s");
}

json_t *scaling_create(struct runs runs, bool weak)
{
    static const char *const site[] = {"function", "caller", "file", "line", NULL};
    struct study study = {runs, weak};
    bool *measured = memory_array(runs.count, sizeof *measured);
    json_t *rows = json_array();
    for (size_t run = 0; run < runs.count; run++)
        json_array_append_new(rows, run_row(&study, run));
    json_t *scaling = JSON_OBJECT({"schema", json_integer(DATA_SCHEMA)},
                                  {"mode", json_text(weak ? "weak" : "strong")}, {"runs", rows},
                                  {"functions", function_losses(&study, measured)});
    for (size_t run = 0; run < runs.count; run++)
        measured[run] = report_has_mpi_calls(runs.reports[run]);
    json_put(scaling, "mpi_sites", timed_losses(&study, align_sites(runs), site, measured));
    memset(measured, true, runs.count);
    json_put(scaling, "regions",
             timed_losses(&study, align_by(runs, "regions", "path"),
                          (const char *const[]){"path", NULL}, measured));
    free(measured);
    return scaling;
}
