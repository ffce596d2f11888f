/* What the samples say: functions, call paths and source lines. */
#include "report/data/data.h"
#include "report/library_calls.h"
#include "report/measure.h"

#include <stdlib.h>

struct sampled {
    struct report *report;
    const struct profile_code *code;
    const struct profile_costs *time, *wall, *kernel, *blocked; /* or NULL */
    struct measure *events, *counters;
    size_t event_count, counter_count;
};

static struct sampled read_samples(struct report *report)
{
    struct sampled sampled = {report,
                              profile_code(report->profile),
                              report_time_costs(report, "weight", PROFILE_ANYWHERE),
                              report_time_costs(report, PROFILE_WALL, PROFILE_ANYWHERE),
                              report_time_costs(report, "kernel_time", PROFILE_ANYWHERE),
                              report_time_costs(report, PROFILE_BLOCKED, PROFILE_ANYWHERE)};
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

/* Blocked and unsampled time have a cost but no samples. */
static bool was_sampled(const struct sampled *sampled, enum part part, size_t index)
{
    for (size_t i = 0; i < sampled->event_count; i++)
        if (cost(sampled->events[i].costs, part, index) > 0 ||
            cost(sampled->events[i].samples, part, index) > 0)
            return true;
    return cost(sampled->wall, part, index) > 0;
}

static json_t *sample_counts(const struct sampled *sampled, enum part part, size_t index)
{
    json_t *counts = json_object();
    for (size_t i = 0; i < sampled->event_count; i++)
        json_put(counts, sampled->events[i].name,
                 json_cell(cost(sampled->events[i].samples, part, index)));
    return counts;
}

static void put_times(json_t *row, const struct sampled *sampled, enum part self, enum part total,
                      size_t index)
{
    json_put(row, "self_s", json_seconds(cost(sampled->time, self, index)));
    json_put(row, "total_s", json_seconds(cost(sampled->time, total, index)));
    json_put(row, "self_wall_s", json_seconds(cost(sampled->wall, self, index)));
    json_put(row, "total_wall_s", json_seconds(cost(sampled->wall, total, index)));
    json_put(row, "kernel_s", json_seconds(cost(sampled->kernel, self, index)));
    json_put(row, "blocked_s", json_seconds(cost(sampled->blocked, self, index)));
    json_put(row, "total_kernel_s", json_seconds(cost(sampled->kernel, total, index)));
    json_put(row, "total_blocked_s", json_seconds(cost(sampled->blocked, total, index)));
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
        {"kind", json_text(kinds[function->kind])});
    put_times(row, sampled, FUNCTION_SELF, FUNCTION_TOTAL, index);
    json_put(row, "samples", sample_counts(sampled, FUNCTION_SELF, index));
    json_put(row, "total_samples", sample_counts(sampled, FUNCTION_TOTAL, index));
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
    const struct spread **spreads = measure_spreads(report, &ranking, "self");
    json_t *rows = json_array();
    for (size_t i = 1; i < sampled.code->function_count; i++) {
        if (!was_sampled(&sampled, FUNCTION_TOTAL, i))
            continue;
        json_t *row = function_row(&sampled, i);
        json_put(row, "spread", data_spread(sampled.time ? spreads[i] : NULL, true));
        uint32_t caller = report_named_caller(report, (uint32_t)i).function;
        json_put(row, "named_caller", json_text_or_null(sampled.code->functions[caller].name));
        json_put(row, "order", json_cell(cost(ranking.costs, FUNCTION_SELF, i)));
        json_array_append_new(rows, row);
    }
    data_put_in_order(data_sort(rows, "total_s"));
    free(spreads);
    free(sampled.counters);
    free(sampled.events);
    return rows;
}

void data_functions_by_rank(struct report *report, struct sink sink)
{
    for (int rank = 0; rank < report->run->ranks; rank++) {
        if (!report->run->rank[rank].measured || !report_shows(report, rank, PROFILE_ALL))
            continue;
        struct report *one = report_create(report->profile);
        one->rank = rank;
        one->thread = report->thread;
        EACH_JSON (function, report_get(one, "functions")) {
            json_t *row = JSON_OBJECT({"rank", json_integer(rank)});
            json_object_update(row, function);
            json_object_del(row, "spread");
            sink.take(row, sink.user);
        }
        report_destroy(one);
    }
}

void data_call_tree(struct report *report, struct sink sink)
{
    struct sampled sampled = read_samples(report);
    for (size_t i = 1; i < sampled.code->node_count; i++) {
        const struct profile_node *node = &sampled.code->nodes[i];
        if (!was_sampled(&sampled, NODE_TOTAL, i))
            continue;
        json_t *row =
            JSON_OBJECT({"id", json_cell((int64_t)i)},
                        {"parent", node->parent ? json_cell(node->parent) : json_null()},
                        {"function", json_text(sampled.code->functions[node->function].name)},
                        {"inlined", json_boolean(node->inlined)});
        put_times(row, &sampled, NODE_SELF, NODE_TOTAL, i);
        json_put(row, "samples", sample_counts(&sampled, NODE_SELF, i));
        sink.take(row, sink.user);
    }
    free(sampled.events);
}

static size_t add_line(struct keyset *known, const struct profile_line *line)
{
    return keyset_add(known,
                      (int64_t[]){line->at.function, line->at.line, (intptr_t)line->at.file});
}

static void give_line(struct report *report, const struct profile_line *cpu,
                      const struct profile_line *wall, struct sink sink)
{
    const struct profile_frame *at = &cpu->at;
    if (at->line <= 0)
        return;
    sink.take(
        JSON_OBJECT(
            {"file", json_text(at->file)}, {"line", data_line(at->line)},
            {"function", json_text(profile_code(report->profile)->functions[at->function].name)},
            {"self_s", json_seconds(cpu->self)}, {"total_s", json_seconds(cpu->total)},
            {"self_wall_s", wall ? json_seconds(wall->self) : json_null()},
            {"total_wall_s", wall ? json_seconds(wall->total) : json_null()},
            {"source", json_text(profile_source(report->profile, at->file, at->line))}),
        sink.user);
}

/* Those with CPU time come first, and then those that only blocked. */
void data_lines(struct report *report, struct sink sink)
{
    size_t cpu_count, wall_count;
    struct profile_line *cpu = profile_lines(
        report->profile, report_time_costs(report, "weight", PROFILE_ANYWHERE), &cpu_count);
    struct profile_line *wall = profile_lines(
        report->profile, report_time_costs(report, PROFILE_WALL, PROFILE_ANYWHERE), &wall_count);
    struct keyset known = {.width = 3};
    bool *is_given = memory_array(wall_count + cpu_count, sizeof *is_given);
    for (size_t i = 0; i < wall_count; i++)
        add_line(&known, &wall[i]);
    for (size_t i = 0; i < cpu_count; i++) {
        size_t twin = add_line(&known, &cpu[i]);
        is_given[twin] = true;
        give_line(report, &cpu[i], twin < wall_count ? &wall[twin] : NULL, sink);
    }
    for (size_t i = 0; i < wall_count; i++)
        if (!is_given[i])
            give_line(report, &(struct profile_line){wall[i].at}, &wall[i], sink);
    keyset_clear(&known);
    free(is_given);
    free(wall);
    free(cpu);
}
