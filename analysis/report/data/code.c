/* What the samples say: functions, call paths and source lines. */
#include "report/data/data.h"
#include "report/measure.h"

#include <stdlib.h>

struct sampled {
    struct report *report;
    const struct profile_code *code;
    const struct profile_costs *time; /* or NULL */
    struct measure *events, *counters;
    size_t event_count, counter_count;
};

static struct sampled read_samples(struct report *report)
{
    struct sampled sampled = {report, profile_code(report->profile),
                              report_time_costs(report, "weight", PROFILE_ANYWHERE)};
    sampled.events = measure_events(report, &sampled.event_count);
    return sampled;
}

enum part { FUNCTION_SELF, FUNCTION_TOTAL, NODE_SELF, NODE_TOTAL };

static int64_t cost(const struct profile_costs *costs, enum part part, size_t index)
{
    if (!costs)
        return INSTR_NOT_MEASURED;
    const int64_t *parts[] = {costs->function_self, costs->function_total, costs->node_self,
                              costs->node_total};
    return parts[part][index];
}

/* Time in the kernel has a cost but no samples. */
static bool was_sampled(const struct sampled *sampled, enum part part, size_t index)
{
    for (size_t i = 0; i < sampled->event_count; i++)
        if (cost(sampled->events[i].costs, part, index) > 0 ||
            cost(sampled->events[i].samples, part, index) > 0)
            return true;
    return false;
}

static json_t *sample_counts(const struct sampled *sampled, enum part part, size_t index)
{
    json_t *counts = json_object();
    for (size_t i = 0; i < sampled->event_count; i++)
        json_put(counts, sampled->events[i].name,
                 json_cell(cost(sampled->events[i].samples, part, index)));
    return counts;
}

static json_t *function_row(const struct sampled *sampled, size_t index)
{
    static const char *const kinds[] = {"named", "unnamed", "mpi", "marker"};
    const struct profile_function *function = &sampled->code->functions[index];
    int64_t self = cost(sampled->time, FUNCTION_SELF, index);
    json_t *row = JSON_OBJECT(
        {"name", json_text(function->name)},
        {"module", json_text_or_null(sampled->code->modules[function->module].name)},
        {"file", json_text_or_null(function->file)}, {"line", data_line(function->line)},
        {"kind", json_text(kinds[function->kind])}, {"self_s", json_seconds(self)},
        {"total_s", json_seconds(cost(sampled->time, FUNCTION_TOTAL, index))},
        {"samples", sample_counts(sampled, FUNCTION_SELF, index)},
        {"total_samples", sample_counts(sampled, FUNCTION_TOTAL, index)});
    json_t *counters = json_object();
    for (size_t i = 0; i < sampled->counter_count; i++)
        json_put(counters, sampled->counters[i].name,
                 json_cell(cost(sampled->counters[i].costs, FUNCTION_SELF, index)));
    data_put_counters(sampled->report, row, counters, data_sampled_seconds(sampled->report, self),
                      true);
    return row;
}

json_t *data_functions(struct report *report)
{
    struct sampled sampled = read_samples(report);
    sampled.counters = measure_counters(report, &sampled.counter_count);
    struct measure ranking = measure_named(report, NULL);
    const struct spread **spreads = measure_spreads(report, &ranking);
    json_t *rows = json_array();
    for (size_t i = 1; i < sampled.code->function_count; i++) {
        if (!was_sampled(&sampled, FUNCTION_TOTAL, i))
            continue;
        json_t *row = function_row(&sampled, i);
        json_put(row, "spread", data_spread(sampled.time ? spreads[i] : NULL, true));
        json_put(row, "order", json_cell(cost(ranking.costs, FUNCTION_SELF, i)));
        json_array_append_new(rows, row);
    }
    data_put_in_order(data_sort(rows, "total_s"));
    free(spreads);
    free(sampled.counters);
    free(sampled.events);
    return rows;
}

void data_call_tree(struct report *report, struct sink sink)
{
    struct sampled sampled = read_samples(report);
    for (size_t i = 1; i < sampled.code->node_count; i++) {
        const struct profile_node *node = &sampled.code->nodes[i];
        if (!was_sampled(&sampled, NODE_TOTAL, i))
            continue;
        sink.take(JSON_OBJECT({"id", json_cell((int64_t)i)},
                              {"parent", node->parent ? json_cell(node->parent) : json_null()},
                              {"function", json_text(sampled.code->functions[node->function].name)},
                              {"inlined", json_boolean(node->inlined)},
                              {"self_s", json_seconds(cost(sampled.time, NODE_SELF, i))},
                              {"total_s", json_seconds(cost(sampled.time, NODE_TOTAL, i))},
                              {"samples", sample_counts(&sampled, NODE_SELF, i)}),
                  sink.user);
    }
    free(sampled.events);
}

void data_lines(struct report *report, struct sink sink)
{
    const struct profile_code *code = profile_code(report->profile);
    const struct profile_costs *time = report_time_costs(report, "weight", PROFILE_ANYWHERE);
    for (size_t i = 0; time && i < time->line_count; i++) {
        const struct profile_frame *at = &time->lines[i].at;
        if (at->line <= 0)
            continue;
        sink.take(
            JSON_OBJECT({"file", json_text(at->file)}, {"line", data_line(at->line)},
                        {"function", json_text(code->functions[at->function].name)},
                        {"self_s", json_seconds(time->lines[i].self)},
                        {"source", json_text(profile_source(report->profile, at->file, at->line))}),
            sink.user);
    }
}
