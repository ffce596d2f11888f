#include "machine/tally.h"

#include "events/formula.h"
#include "present/grid.h"
#include "present/json.h"
#include "store/memory.h"

#include <instr/plugin.h>
#include <stdlib.h>
#include <string.h>

struct tallied {
    const char *name;
    int index;          /* in the set, or negative */
    const char *reason; /* why it has no count, or NULL */
    instr_event_info info;
    instr_reading reading;
};

struct tally {
    const instr_event_list *list;
    struct target *target;
    instr_set *set, *clock; /* the latter for a running process's CPU time */
    int count;
    struct tallied *events;
    int64_t *counts;
};

static instr_set *set_for(const struct target *target)
{
    instr_set *set = NULL;
    instr_set_options options = {
        .size = sizeof options,
        .domain = INSTR_DOMAIN_ALLOWED,
        .target = INSTR_TARGET_PROCESS,
        .id = target->pid,
        .flags = INSTR_SET_MULTIPLEX | (target->command ? INSTR_SET_START_ON_EXEC : 0),
    };
    instr_set_create(&set, &options);
    return set;
}

static void lose_all(struct tally *tally)
{
    for (int i = 0; i < tally->count; i++)
        if (!tally->events[i].reason)
            tally->events[i].reason = memory_format("%s", instr_last_error());
}

static void add_events(struct tally *tally)
{
    while (instr_event_list_name(tally->list, tally->count))
        tally->count++;
    tally->events = memory_array(tally->count, sizeof *tally->events);
    tally->counts = memory_array(tally->count, sizeof *tally->counts);
    for (int i = 0; i < tally->count; i++) {
        struct tallied *event = &tally->events[i];
        event->name = instr_event_list_name(tally->list, i);
        event->index = instr_set_add(tally->set, event->name);
        if (event->index < 0)
            event->reason = memory_format("%s", instr_last_error());
    }
}

struct tally *tally_create(const instr_event_list *list, struct target *target)
{
    struct tally *tally = memory_array(1, sizeof *tally);
    *tally = (struct tally){.list = list, .target = target, .set = set_for(target)};
    if (!target->command && tally->set)
        tally->clock = set_for(target);
    if (!tally->set ||
        (tally->clock && instr_set_add(tally->clock, "task-clock") == INSTR_EDENIED)) {
        tally_destroy(tally);
        return NULL;
    }
    add_events(tally);
    if (instr_set_start(tally->set) < 0)
        lose_all(tally);
    if (tally->clock)
        instr_set_start(tally->clock);
    return tally;
}

void tally_destroy(struct tally *tally)
{
    if (!tally)
        return;
    instr_set_destroy(tally->set);
    instr_set_destroy(tally->clock);
    free(tally->events);
    free(tally->counts);
    free(tally);
}

void tally_finish(struct tally *tally)
{
    instr_reading readings[INSTR_SET_MAX_EVENTS];
    int64_t cpu_time = INSTR_NOT_MEASURED;
    instr_set_stop(tally->set);
    if (tally->clock && instr_set_read(tally->clock, &cpu_time) == 0)
        tally->target->cpu_seconds = cell_seconds(cpu_time);
    if (instr_set_read_details(tally->set, readings) < 0)
        lose_all(tally);
    for (int i = 0; i < tally->count; i++) {
        struct tallied *event = &tally->events[i];
        tally->counts[i] = INSTR_NOT_MEASURED;
        if (event->reason)
            continue;
        event->info.size = sizeof event->info;
        instr_set_event_info(tally->set, event->index, &event->info);
        event->reading = readings[event->index];
        tally->counts[i] = event->reading.value;
        if (tally->counts[i] == INSTR_NOT_MEASURED)
            event->reason = event->info.source == INSTR_SOURCE_PLUGIN
                                ? "its plugin gave no value"
                                : memory_format("it had a counter for under %d%% of the time; "
                                                "count fewer events, or for longer",
                                                INSTR_LEAST_COVERAGE_PERCENT);
    }
}

static double metric_value(const struct tally *tally, int index)
{
    return instr_event_list_evaluate(tally->list, index, tally->counts,
                                     tally->target->real_seconds);
}

/* ---- Text ---- */

static const char *reason_without_name(const struct tallied *event)
{
    const char *name = strstr(event->reason, event->name);
    return name ? memory_format("%.*s%s", (int)(name - event->reason), event->reason,
                                name + strlen(event->name))
                : event->reason;
}

/* A plugin's counter, and one kind of core's, lose no turns. */
static double coverage_of(const struct tallied *event)
{
    const instr_reading *reading = &event->reading;
    return reading->estimated || (event->reason && reading->enabled_ns > 0)
               ? ratio_of((double)reading->running_ns, (double)reading->enabled_ns)
           : event->reason ? NAN
                           : 1;
}

static const char *remark_on(const struct tallied *event, const struct tallied *above)
{
    const instr_reading *reading = &event->reading;
    if (event->reason && above && above->reason &&
        strcmp(reason_without_name(event), reason_without_name(above)) == 0)
        return "likewise";
    if (event->reason)
        return event->reason;
    if (reading->estimated)
        return memory_format("estimated from %s of the time",
                             units_percent(coverage_of(event)).text);
    if (event->info.scope == INSTR_PER_NODE)
        return "the whole node";
    return event->info.domain == INSTR_DOMAIN_USER && strcmp(event->info.unit, "ns") != 0
               ? "user mode only"
               : "";
}

static void add_event_rows(const struct tally *tally, struct grid *grid)
{
    for (int i = 0; i < tally->count; i++) {
        const struct tallied *event = &tally->events[i];
        bool has_unit = !event->reason && *event->info.unit;
        grid_figure(grid, event->reason ? units_number(NAN)
                          : has_unit ? units_value(cell_value(tally->counts[i]), event->info.unit)
                                     : units_exact(tally->counts[i]));
        grid_cell(grid, STYLE_STRONG, "%s", event->name);
        const char *meaning = event->reason ? "" : event->info.meaning;
        const char *remark = remark_on(event, i ? event - 1 : NULL);
        grid_cell(grid, STYLE_FAINT, "%s%s%s", meaning, *meaning && *remark ? "; " : "", remark);
    }
}

static bool is_estimated(const struct tally *tally, const instr_metric *metric)
{
    for (const struct tallied *event = tally->events; event < tally->events + tally->count; event++)
        if (event->reading.estimated && instr_formula_uses(metric->formula, event->name))
            return true;
    return false;
}

static void add_metric_rows(const struct tally *tally, struct grid *grid)
{
    const instr_metric *metric;
    for (int i = 0; (metric = instr_event_list_metric(tally->list, i)); i++) {
        grid_figure(grid, units_number(metric_value(tally, i)));
        grid_cell(grid, STYLE_ACCENT, "%s", metric->name);
        grid_cell(grid, STYLE_FAINT, "%s%s", *metric->unit ? metric->unit : metric->description,
                  is_estimated(tally, metric) ? " (estimated)" : "");
    }
}

void tally_print_text(const struct tally *tally, FILE *output)
{
    const struct target *target = tally->target;
    struct page page = page_on(output);
    page_heading(&page, "Counters", "%s: %s elapsed, %s of CPU time",
                 target->command ? target->command[0] : memory_format("process %d", target->pid),
                 units_seconds(target->real_seconds).text, units_seconds(target->cpu_seconds).text);
    struct grid *grid = grid_create(">|<|~");
    add_event_rows(tally, grid);
    add_metric_rows(tally, grid);
    grid_print(grid, &page);
}

/* ---- JSON ---- */

void tally_print_json(const struct tally *tally, FILE *output)
{
    json_t *counters = json_object(), *unavailable = json_object(), *units = json_object();
    json_t *estimated = json_array(), *metrics = json_object();
    json_t *coverage = json_object(), *meanings = json_object();
    for (int i = 0; i < tally->count; i++) {
        const struct tallied *event = &tally->events[i];
        json_put(counters, event->name, json_cell(tally->counts[i]));
        if (event->reason)
            json_put(unavailable, event->name, json_text(event->reason));
        else if (*event->info.unit)
            json_put(units, event->name, json_text(event->info.unit));
        json_put(coverage, event->name, json_figure(coverage_of(event)));
        if (!event->reason && *event->info.meaning)
            json_put(meanings, event->name, json_text(event->info.meaning));
        if (event->reading.estimated)
            json_array_append_new(estimated, json_text(event->name));
    }
    const instr_metric *metric;
    for (int i = 0; (metric = instr_event_list_metric(tally->list, i)); i++) {
        json_put(metrics, metric->name, json_figure(metric_value(tally, i)));
        if (*metric->unit)
            json_put(units, metric->name, json_text(metric->unit));
        if (is_estimated(tally, metric))
            json_array_append_new(estimated, json_text(metric->name));
    }
    json_write_document(output,
                        json_pack("{sososososososososo}", "counters", counters, "unavailable",
                                  unavailable, "metrics", metrics, "estimated", estimated,
                                  "coverage", coverage, "meanings", meanings, "units", units,
                                  "real_s", json_figure(tally->target->real_seconds), "cpu_s",
                                  json_figure(tally->target->cpu_seconds)));
}
