#include "schema/counters.h"
#include "events/formula.h"
#include "report/counter_shares.h"
#include "report/data/data.h"

#include <instr/instr.h>
#include <string.h>

#define NEGLIGIBLE_SHARE 0.01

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

static bool uses(const char *formula, const json_t *counter)
{
    return instr_formula_uses(formula, text_at(counter, "name"));
}

static double stand_in(const char *event, void *calls)
{
    (void)event;
    return sqrt(++*(int *)calls + 1); /* so that no difference is 0 */
}

/* A partial sum can be set against another of the same part of the run, but not against a whole
 * one, nor against the elapsed time. */
static bool mixes_parts(struct report *report, const char *formula)
{
    double timeless;
    instr_formula_evaluate(formula, stand_in, &(int){0}, NAN, &timeless);
    double least = isnan(timeless) ? 0 : NAN, most = least;
    EACH_JSON (counter, report_get(report, "counters"))
        if (uses(formula, counter)) {
            least = fmin(least, number_at(counter, "left_out"));
            most = fmax(most, number_at(counter, "left_out"));
        }
    return most - least > NEGLIGIBLE_SHARE;
}

void data_put_counters(struct report *report, json_t *row, json_t *counters, double seconds,
                       bool sampled)
{
    json_t *metrics = json_object();
    EACH_JSON (counter, report_get(report, "counters"))
        if (isnan(number_at(counter, "value")) &&
            json_object_get(counters, text_at(counter, "name")))
            json_put(counters, text_at(counter, "name"), json_null());
    EACH_JSON (metric, report_get(report, "metrics")) {
        const char *formula = text_at(metric, "formula");
        json_put(metrics, text_at(metric, "name"),
                 mixes_parts(report, formula) ? json_null()
                 : sampled                    ? evaluate_sampled(report, formula, counters, seconds)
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

bool data_is_covered(int64_t counted, int64_t cpu_time)
{
    return !(100 * cell_value(counted) < INSTR_LEAST_COVERAGE_PERCENT * cell_value(cpu_time));
}

/* NAN in files from before these columns. */
static double share_of_time(struct row total, const char *column)
{
    return ratio_of(cell_value(row_cell(total, column)), cell_value(row_cell(total, "cpu_time")));
}

static const char *why_unavailable(struct row event, struct row total)
{
    double coverage = share_of_time(total, "counted");
    if (*row_text(event, "reason"))
        return row_text(event, "reason");
    if (coverage > 0 && !data_is_covered(row_cell(total, "counted"), row_cell(total, "cpu_time")))
        return memory_format("it was counted for only %s of the CPU time, and a count needs %d%%",
                             units_percent(coverage).text, INSTR_LEAST_COVERAGE_PERCENT);
    return row_cell(total, "value") == INSTR_NOT_MEASURED ? "it never ran" : "";
}

static json_t *counter_row(struct report *report, struct row event)
{
    const char *name = row_text(event, "event");
    const struct summary *totals = report_summary(report, TABLE_COUNTERS_TOTALS);
    struct row total = row_where(totals ? totals->totals : NULL, "event", row_cell(event, "event"));
    bool is_known = row_cell(total, "value") != INSTR_NOT_MEASURED &&
                    data_is_covered(row_cell(total, "counted"), row_cell(total, "cpu_time"));
    json_t *spread = data_spread(is_known ? report_spread(totals, total, "value") : NULL, false);
    bool is_scaled = is_known && row_cell(total, "estimated") > 0;
    bool lacks_ranks = number_at(spread, "ranks") < report_rank_count(report) &&
                       strcmp(row_text(event, "scope"), "node") != 0;
    /* What is left out of an estimate matters only if it is more than the estimate's error. */
    double left_out = is_known ? share_of_time(total, "left_out") : NAN;
    bool is_partial = lacks_ranks || left_out > (is_scaled ? NEGLIGIBLE_SHARE : 0);
    return JSON_OBJECT(
        {"name", json_text(name)},
        {"value", is_known ? json_cell(row_cell(total, "value")) : json_null()},
        {"unit", json_text_or_null(row_text(event, "unit"))},
        {"scope", json_text_or_null(row_text(event, "scope"))},
        {"meaning", json_text_or_null(row_text(event, "meaning"))},
        {"coverage", json_figure(share_of_time(total, "counted"))},
        {"left_out", json_figure(left_out)}, {"estimated", json_boolean(is_scaled && !is_partial)},
        {"partial", json_boolean(is_partial)},
        {"reason", json_text_or_null(why_unavailable(event, total))},
        {"outside_mpi", is_known ? sampled_share(report, name, PROFILE_OUTSIDE_MPI) : json_null()},
        {"inside_mpi", is_known ? sampled_share(report, name, PROFILE_INSIDE_MPI) : json_null()},
        {"next", json_text_or_null(counter_next_command(report, name) ?: "")}, {"spread", spread});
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
    if (mixes_parts(report, formula))
        return json_null();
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

static bool rests_on(struct report *report, const char *formula, const char *flag)
{
    EACH_JSON (counter, report_get(report, "counters"))
        if (json_is_true(json_object_get(counter, flag)) && uses(formula, counter))
            return true;
    return false;
}

static json_t *metric_row(struct report *report, struct row metric)
{
    const char *formula = row_text(metric, "formula");
    bool is_partial = rests_on(report, formula, "partial");
    return JSON_OBJECT(
        {"name", json_text(row_text(metric, "name"))},
        {"value", evaluate_over(report, formula, "value", report_elapsed(report))},
        {"unit", json_text_or_null(row_text(metric, "unit"))},
        {"group", json_text_or_null(row_text(metric, "group"))}, {"formula", json_text(formula)},
        {"estimated", json_boolean(!is_partial && rests_on(report, formula, "estimated"))},
        {"partial", json_boolean(is_partial)},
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
