#include "compare/compare.h"
#include "report/measure.h"

#include <string.h>

enum { OLD, NEW };

static json_t *put_seconds(json_t *row, double old, double new)
{
    json_put(row, "old_s", json_figure(old));
    json_put(row, "new_s", json_figure(new));
    json_put(row, "delta_s", json_figure(new - old));
    json_put(row, "change", json_figure(ratio_of(new - old, old)));
    return row;
}

static json_t *exact(double value)
{
    return value == rint(value) && fabs(value) < 0x1p63 ? json_integer((json_int_t)value)
                                                        : json_figure(value);
}

static json_t *put_values(json_t *row, double old, double new)
{
    json_put(row, "old", exact(old));
    json_put(row, "new", exact(new));
    json_put(row, "change", json_figure(ratio_of(new - old, old)));
    return row;
}

/* Adds a member's comparison. That of a time loses its "_s" to the figures inside it. */
static void put_member(json_t *object, const char *member, double old, double new)
{
    size_t length = strlen(member);
    if (strcmp(member + length - 2, "_s") == 0)
        json_put(object, memory_format("%.*s", (int)length - 2, member),
                 put_seconds(json_object(), old, new));
    else
        json_put(object, member, put_values(json_object(), old, new));
}

json_t *diff_largest_first(json_t *rows)
{
    EACH_JSON (row, rows)
        json_put(row, "order", json_figure(fabs(number_at(row, "delta_s"))));
    return data_put_in_order(rows);
}

bool diff_has_time(const json_t *row)
{
    return number_at(row, "old_s") > 0 || number_at(row, "new_s") > 0;
}

static json_t *put_sampled(json_t *row, const json_t *item, const char *member,
                           const double periods[2])
{
    double old = aligned_sum(item, OLD, member, !isnan(periods[OLD]));
    double new = aligned_sum(item, NEW, member, !isnan(periods[NEW]));
    bool is_noise = within_noise(old, periods[OLD], 1, new, periods[NEW]);
    json_put(put_seconds(row, old, new), "within_noise",
             isnan(new - old) ? json_null() : json_boolean(is_noise));
    return row;
}

static json_t *diff_functions(struct runs runs)
{
    double periods[2], wall_periods[2];
    for (int run = OLD; run <= NEW; run++) {
        periods[run] = sampling_period(runs.reports[run]);
        bool has_wall = report_time_costs(runs.reports[run], PROFILE_WALL, PROFILE_ANYWHERE);
        wall_periods[run] = has_wall ? periods[run] : NAN;
    }
    json_t *items = align_by(runs, "functions", "name"), *rows = json_array();
    EACH_JSON (item, items) {
        json_t *row = aligned_identity(item, (const char *const[]){"name", "module", "file", NULL});
        json_t *wall = put_sampled(json_object(), item, "self_wall_s", wall_periods);
        json_put(put_sampled(row, item, "self_s", periods), "wall", wall);
        if (diff_has_time(row) || diff_has_time(wall))
            json_array_append(rows, row);
        json_decref(row);
    }
    json_decref(items);
    return diff_largest_first(rows);
}

/* Takes over `items`. `counts` are NULL-ended members to compare besides the time. */
static json_t *diff_timed(json_t *items, const char *const *identity, const char *const *counts,
                          const bool measured[2])
{
    json_t *rows = json_array();
    EACH_JSON (item, items) {
        json_t *row = aligned_identity(item, identity);
        put_seconds(row, aligned_sum(item, OLD, "time_s", measured[OLD]),
                    aligned_sum(item, NEW, "time_s", measured[NEW]));
        for (const char *const *count = counts; *count; count++)
            put_member(row, *count, aligned_sum(item, OLD, *count, measured[OLD]),
                       aligned_sum(item, NEW, *count, measured[NEW]));
        json_array_append_new(rows, row);
    }
    json_decref(items);
    return diff_largest_first(rows);
}

/* A partial sum would pass for a fall. */
static double whole_value(struct runs runs, const char *section, const json_t *item, int side)
{
    json_t *name = aligned_identity(item, (const char *const[]){"name", NULL});
    bool is_partial = false;
    EACH_JSON (row, report_get(runs.reports[side], section))
        is_partial |= json_is_true(json_object_get(row, "partial")) &&
                      json_equal(json_object_get(row, "name"), json_object_get(name, "name"));
    json_decref(name);
    return is_partial ? NAN : aligned_sum(item, side, "value", false);
}

static json_t *diff_values(struct runs runs, const char *section)
{
    json_t *items = align_by(runs, section, "name"), *rows = json_array();
    EACH_JSON (item, items) {
        json_t *row = aligned_identity(item, (const char *const[]){"name", "unit", NULL});
        json_array_append_new(rows, put_values(row, whole_value(runs, section, item, OLD),
                                               whole_value(runs, section, item, NEW)));
    }
    json_decref(items);
    return rows;
}

static json_t *diff_members(struct runs runs, const char *section, const char *const *members)
{
    json_t *object = json_object();
    for (; *members; members++)
        put_member(object, *members, number_at(report_get(runs.reports[OLD], section), *members),
                   number_at(report_get(runs.reports[NEW], section), *members));
    return object;
}

/* Wall time, if a report on either would show that, and both have it. */
static const char *default_measure(struct runs runs)
{
    bool is_wanted = false;
    for (int run = OLD; run <= NEW; run++) {
        if (!report_time_costs(runs.reports[run], PROFILE_WALL, PROFILE_ANYWHERE))
            return "cpu-time";
        is_wanted |= strcmp(measure_default(runs.reports[run]).column, PROFILE_WALL) == 0;
    }
    return is_wanted ? "wall-time" : "cpu-time";
}

json_t *diff_create(struct report *old, struct report *new, const char *measure)
{
    static const char *const times[] = {
        "compute_s",   "mpi_s",        "wait_s",      "kernel_s",      "blocked_s",
        "preempted_s", "open_calls_s", "suspended_s", "openmp_wait_s", NULL};
    static const char *const efficiencies[] = {"parallel", "load_balance", "communication",
                                               "openmp",   "hybrid",       NULL};
    static const char *const site[] = {"function", "caller", "file", "line", NULL};
    static const char *const site_counts[] = {"calls", "bytes_sent", "bytes_received", "wait_s",
                                              NULL};
    struct runs runs = {(struct report *[]){old, new}, 2};
    json_t *diff = JSON_OBJECT(
        {"schema", json_integer(DATA_SCHEMA)}, {"old", json_incref(report_get(old, "run"))},
        {"new", json_incref(report_get(new, "run"))},
        {"elapsed", put_seconds(json_object(), report_elapsed(old), report_elapsed(new))},
        {"setup", diff_setup(old, new)}, {"time", diff_members(runs, "time", times)},
        {"efficiency", diff_members(runs, "efficiency", efficiencies)},
        {"measure", json_text(measure ? measure : default_measure(runs))},
        {"functions", diff_functions(runs)});
    json_put(diff, "mpi_sites",
             diff_timed(align_sites(runs), site, site_counts,
                        (bool[]){report_has_mpi_calls(old), report_has_mpi_calls(new)}));
    json_put(diff, "regions",
             diff_timed(align_by(runs, "regions", "path"), (const char *const[]){"path", NULL},
                        (const char *const[]){"calls", NULL}, (bool[]){true, true}));
    json_put(diff, "counters", diff_values(runs, "counters"));
    json_put(diff, "metrics", diff_values(runs, "metrics"));
    return diff;
}
