#include "compare/compare.h"
#include "compare/setup.h"
#include "diagnose/groups.h"
#include "present/escape.h"
#include "present/names.h"
#include "report/measure.h"

#include <stdlib.h>
#include <string.h>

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

bool diff_is_by_wall(const json_t *document)
{
    return strcmp(text_at(document, "measure"), "wall-time") == 0;
}

const json_t *diff_by_measure(const json_t *diff, const json_t *row)
{
    return diff_is_by_wall(diff) ? json_object_get(row, "wall") : row;
}

json_t *diff_sampled(const double seconds[2], const double periods[2])
{
    double old = isnan(periods[OLD]) ? NAN : seconds[OLD];
    double new = isnan(periods[NEW]) ? NAN : seconds[NEW];
    bool is_noise = within_noise(old, periods[OLD], 1, new, periods[NEW]);
    json_t *row = put_seconds(json_object(), old, new);
    json_put(row, "within_noise", isnan(new - old) ? json_null() : json_boolean(is_noise));
    return row;
}

struct totals {
    double seconds[2][2]; /* by clock, and run */
};

/* By brief name, so an overload that calls another counts once, as recursion does. */
static void add_totals(struct groups *totals, struct report *report, int run)
{
    const struct profile_code *code = profile_code(report->profile);
    const struct profile_costs *costs[] = {sampled_costs(report, CPU_CLOCK),
                                           sampled_costs(report, WALL_CLOCK)};
    int64_t *names = memory_array(code->node_count, sizeof *names);
    for (size_t i = 1; i < code->node_count; i++) {
        char *name = escape_utf8(code->functions[code->nodes[i].function].name);
        names[i] = string_id(name_brief_kept(name));
        free(name);
        uint32_t outer = code->nodes[i].parent;
        while (outer && names[outer] != names[i])
            outer = code->nodes[outer].parent;
        struct totals *sums = groups_get(totals, &names[i]);
        for (int clock = CPU_CLOCK; !outer && clock <= WALL_CLOCK; clock++)
            sums->seconds[clock][run] +=
                costs[clock] ? cell_seconds(costs[clock]->node_total[i]) : 0;
    }
    free(names);
}

static json_t *function_times(struct runs runs, const json_t *item, const struct totals *totals,
                              enum sample_clock clock)
{
    double self[2], periods[2];
    for (int run = OLD; run <= NEW; run++) {
        periods[run] = sampled_period(runs.reports[run], clock);
        self[run] = aligned_sum(item, run, clock == WALL_CLOCK ? "self_wall_s" : "self_s", true);
    }
    json_t *times = diff_sampled(self, periods);
    json_put(times, "total", diff_sampled(totals->seconds[clock], periods));
    return times;
}

static json_t *diff_functions(struct runs runs)
{
    struct groups totals = GROUPS_OF(struct totals, 1);
    for (int run = OLD; run <= NEW; run++)
        add_totals(&totals, runs.reports[run], run);
    json_t *items = align_by(runs, "functions", "name"), *rows = json_array();
    EACH_JSON (item, items) {
        json_t *row = aligned_identity(item, (const char *const[]){"name", "module", "file", NULL});
        const struct totals *its =
            groups_get(&totals, &(int64_t){string_id(name_brief_kept(text_at(row, "name")))});
        json_t *wall = function_times(runs, item, its, WALL_CLOCK);
        json_object_update_new(row, function_times(runs, item, its, CPU_CLOCK));
        json_put(row, "wall", wall);
        if (diff_has_time(json_object_get(row, "total")) ||
            diff_has_time(json_object_get(wall, "total")))
            json_array_append(rows, row);
        json_decref(row);
    }
    json_decref(items);
    groups_clear(&totals);
    return diff_largest_first(rows);
}

/* A finding that a run lacks may only have been too small to tell, so it has no cost there. */
static json_t *diff_findings(struct runs runs)
{
    json_t *items = align_findings(runs), *rows = json_array();
    EACH_JSON (item, items) {
        const json_t *found = json_object_get(item, "runs");
        const json_t *old = json_array_get(json_array_get(found, OLD), 0);
        const json_t *new = json_array_get(json_array_get(found, NEW), 0);
        json_t *row = aligned_identity(item, (const char *const[]){"kind", "function", NULL});
        json_put(row, "state", json_text(!old ? "came" : !new ? "went" : "stayed"));
        json_put(row, "text", json_text(text_at(new ?: old, "text")));
        double before = aligned_sum(item, OLD, "cost_s", false);
        double after = aligned_sum(item, NEW, "cost_s", false);
        json_put(put_seconds(row, before, after), "order", json_figure(fmax(before, after)));
        json_array_append_new(rows, row);
    }
    json_decref(items);
    return data_put_in_order(rows);
}

static json_t *diff_setup(struct report *old, struct report *new)
{
    struct setup *before = setup_create(old), *after = setup_create(new);
    json_t *changes = setup_changes(before, after);
    setup_destroy(before);
    setup_destroy(after);
    return changes;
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
        {"findings", diff_findings(runs)}, {"functions", diff_functions(runs)},
        {"call_paths", diff_call_paths(runs)});
    json_put(diff, "wait_exact",
             json_boolean(report_waiting_is_exact(old) && report_waiting_is_exact(new)));
    put_member(diff, "peak_memory", compare_peak_memory(old), compare_peak_memory(new));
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
