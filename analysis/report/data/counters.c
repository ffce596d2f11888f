#include "schema/counters.h"
#include "events/formula.h"
#include "report/counter_shares.h"
#include "report/data/data.h"

#include <string.h>

static double look_up(const char *event, void *counters)
{
    return json_value_or_nan(json_object_get(counters, event));
}

static json_t *evaluate(const char *formula, json_t *counters, double seconds)
{
    double value;
    instr_formula_evaluate(formula, look_up, counters, seconds, &value);
    return json_figure(value);
}

/* Samples tell a part's share of the elapsed time only through its CPU time, so a metric that
 * sets one against the other says nothing about that part. */
static json_t *evaluate_sampled(struct report *report, const char *formula, json_t *counters,
                                double seconds)
{
    json_t *usable = json_copy(counters), *timeless = evaluate(formula, counters, NAN);
    EACH_JSON (counter, report_get(report, "counters"))
        if (json_is_null(timeless) && strcmp(text_at(counter, "unit"), "ns") == 0)
            json_object_del(usable, text_at(counter, "name"));
    json_t *value = evaluate(formula, usable, seconds);
    json_decref(timeless);
    json_decref(usable);
    return value;
}

/* Samples cover only the part of the run that was spent on a CPU, which the busiest thread tells.
 */
double data_sampled_seconds(struct report *report, int64_t cpu_time)
{
    const struct profile_costs *all = report_time_costs(report, "weight", PROFILE_ANYWHERE);
    double busiest = NAN;
    EACH_JSON (thread, report_get(report, "threads"))
        busiest = fmax(busiest, number_at(thread, "user_s") + number_at(thread, "kernel_s"));
    return all ? busiest / report_rank_count(report) *
                     ratio_of(cell_value(cpu_time), cell_value(all->total))
               : NAN;
}

void data_put_counters(struct report *report, json_t *row, json_t *counters, double seconds,
                       bool sampled)
{
    json_t *metrics = json_object();
    EACH_JSON (metric, report_get(report, "metrics")) {
        const char *formula = text_at(metric, "formula");
        json_put(metrics, text_at(metric, "name"),
                 sampled ? evaluate_sampled(report, formula, counters, seconds)
                         : evaluate(formula, counters, seconds));
    }
    json_put(row, "counters", counters);
    json_put(row, "metrics", metrics);
}

/* Puts rows in the order in which the user listed them. */
static void append_at(json_t *rows, json_t *row, struct row listed)
{
    json_put(row, "order", json_figure(-cell_value(row_cell(listed, "position"))));
    json_array_append_new(rows, row);
}

static json_t *sampled_share(struct report *report, const char *counter, enum profile_where where)
{
    const struct profile_costs *costs = counter_part(report, counter, where);
    return costs ? json_cell(costs->total) : json_null();
}

static json_t *counter_row(struct report *report, struct row event)
{
    const char *name = row_text(event, "event");
    const struct summary *totals = report_summary(report, TABLE_COUNTERS_TOTALS);
    struct row total = row_where(totals ? totals->totals : NULL, "event", row_cell(event, "event"));
    const char *reason = row_text(event, "reason");
    if (!*reason && row_cell(total, "value") == INSTR_NOT_MEASURED)
        reason = "it never ran";
    return JSON_OBJECT({"name", json_text(name)}, {"value", json_cell(row_cell(total, "value"))},
                       {"unit", json_text_or_null(row_text(event, "unit"))},
                       {"scope", json_text_or_null(row_text(event, "scope"))},
                       {"estimated", json_boolean(row_cell(total, "estimated") > 0)},
                       {"reason", json_text_or_null(reason)},
                       {"outside_mpi", sampled_share(report, name, PROFILE_OUTSIDE_MPI)},
                       {"inside_mpi", sampled_share(report, name, PROFILE_INSIDE_MPI)},
                       {"next", json_text_or_null(counter_next_command(report, name) ?: "")},
                       {"spread", data_spread(report_spread(totals, total, "value"), false)});
}

json_t *data_counters(struct report *report)
{
    json_t *rows = json_array();
    EACH_ROW (event, report_totals(report, TABLE_COUNTERS_EVENTS))
        append_at(rows, counter_row(report, event), event);
    return data_put_in_order(rows);
}

static json_t *evaluate_over(struct report *report, const char *formula, const char *member,
                             double seconds)
{
    json_t *counters = json_object();
    EACH_JSON (counter, report_get(report, "counters"))
        json_object_set(counters, text_at(counter, "name"), json_object_get(counter, member));
    json_t *value = strcmp(member, "value") ? evaluate_sampled(report, formula, counters, seconds)
                                            : evaluate(formula, counters, seconds);
    json_decref(counters);
    return value;
}

static double sampled_seconds(struct report *report, enum profile_where where)
{
    const struct profile_costs *costs = report_time_costs(report, "weight", where);
    return costs ? data_sampled_seconds(report, costs->total) : NAN;
}

static bool rests_on_estimate(struct report *report, const char *formula)
{
    EACH_JSON (counter, report_get(report, "counters"))
        if (json_is_true(json_object_get(counter, "estimated")) &&
            instr_formula_uses(formula, text_at(counter, "name")))
            return true;
    return false;
}

static json_t *metric_row(struct report *report, struct row metric)
{
    const char *formula = row_text(metric, "formula");
    return JSON_OBJECT({"name", json_text(row_text(metric, "name"))},
                       {"value", evaluate_over(report, formula, "value", report_elapsed(report))},
                       {"unit", json_text_or_null(row_text(metric, "unit"))},
                       {"group", json_text_or_null(row_text(metric, "group"))},
                       {"formula", json_text(formula)},
                       {"estimated", json_boolean(rests_on_estimate(report, formula))},
                       {"outside_mpi", evaluate_over(report, formula, "outside_mpi",
                                                     sampled_seconds(report, PROFILE_OUTSIDE_MPI))},
                       {"inside_mpi", evaluate_over(report, formula, "inside_mpi",
                                                    sampled_seconds(report, PROFILE_INSIDE_MPI))});
}

json_t *data_metrics(struct report *report)
{
    json_t *rows = json_array();
    EACH_ROW (metric, report_totals(report, TABLE_COUNTERS_METRICS))
        append_at(rows, metric_row(report, metric), metric);
    return data_put_in_order(rows);
}
