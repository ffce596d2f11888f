#include "report/measure.h"

#include "base/error.h"
#include "merge/tables.h"
#include "report/counter_shares.h"
#include "schema/counters.h"
#include "schema/sampler.h"
#include "store/memory.h"

#include <stdlib.h>
#include <strings.h>

#define SAMPLES "samples"

/* Parts of wall time. Preemption lengthens all functions alike, so it takes more of that. */
#define MUCH_BLOCKED 0.1
#define LITTLE_CPU 0.6

static struct measure of_event(struct report *report, struct row event)
{
    const char *name = row_text(event, "event");
    return (struct measure){.name = name,
                            .unit = row_cell(event, "is_time") > 0 ? "ns" : "",
                            .event = name,
                            .column = "weight",
                            .costs = report_costs(report, name, "weight", PROFILE_ANYWHERE),
                            .samples = report_costs(report, name, "samples", PROFILE_ANYWHERE)};
}

static struct measure of_counter(struct report *report, struct row counter)
{
    const char *name = row_text(counter, "event");
    struct counter_source source = counter_source(report, name, true);
    return (struct measure){name,
                            row_text(counter, "unit"),
                            true,
                            source.event,
                            source.column,
                            counter_costs(report, name),
                            report_costs(report, source.event, "samples", PROFILE_ANYWHERE)};
}

static const struct kind_of_time {
    const char *name, *column;
} kinds_of_time[] = {
    {WALL_TIME, PROFILE_WALL}, {"kernel-time", "kernel_time"}, {"blocked-time", PROFILE_BLOCKED}};

static struct measure of_time(struct report *report, const struct kind_of_time *kind)
{
    return (struct measure){kind->name,
                            "ns",
                            false,
                            profile_time_event(report->profile),
                            kind->column,
                            report_time_costs(report, kind->column, PROFILE_ANYWHERE),
                            report_time_costs(report, "samples", PROFILE_ANYWHERE)};
}

struct measure measure_default(struct report *report)
{
    struct measure cpu = measure_named(report, NULL), wall = of_time(report, &kinds_of_time[0]);
    if (!wall.costs || !cpu.costs)
        return cpu;
    const struct profile_costs *blocked =
        report_time_costs(report, PROFILE_BLOCKED, PROFILE_ANYWHERE);
    double whole = (double)wall.costs->total;
    return (blocked && (double)blocked->total > MUCH_BLOCKED * whole) ||
                   (double)cpu.costs->total < LITTLE_CPU * whole
               ? wall
               : cpu;
}

struct measure measure_named(struct report *report, const char *name)
{
    name = name ? name : report_main_event(report);
    struct row event =
        row_where(report_totals(report, TABLE_SAMPLER_EVENTS), "event", string_id(name));
    struct measure measure = {.name = name ? name : "", .unit = ""};
    if (event.table)
        measure = of_event(report, event);
    if (measure.costs || !name)
        return measure;
    struct row counter =
        row_where(report_totals(report, TABLE_COUNTERS_EVENTS), "event", string_id(name));
    return counter.table ? of_counter(report, counter) : measure;
}

struct measure *measure_events(struct report *report, size_t *count)
{
    struct measure *measures = NULL;
    *count = 0;
    EACH_ROW (event, report_totals(report, TABLE_SAMPLER_EVENTS))
        *APPEND(measures, *count) = of_event(report, event);
    return measures;
}

struct measure *measure_counters(struct report *report, size_t *count)
{
    struct measure *measures = NULL;
    *count = 0;
    EACH_ROW (counter, report_totals(report, TABLE_COUNTERS_EVENTS)) {
        struct measure measure = of_counter(report, counter);
        if (measure.event)
            *APPEND(measures, *count) = measure;
    }
    return measures;
}

static const struct measure *named(const struct measures *measures, const char *name)
{
    for (size_t i = 0; i < measures->count; i++)
        if (strcasecmp(measures->items[i].name, name) == 0)
            return &measures->items[i];
    return NULL;
}

/* An event that is both sampled and counted is offered once, as sampled: that is the exact one. */
static void offer(struct measures *measures, struct measure measure)
{
    if (measure.costs && measure.costs->total > 0 && !named(measures, measure.name))
        measures->items[measures->count++] = measure;
}

struct measures measures_of(struct report *report)
{
    enum { KINDS = sizeof kinds_of_time / sizeof *kinds_of_time };
    size_t event_count, counter_count;
    struct measure *events = measure_events(report, &event_count);
    struct measure *counters = measure_counters(report, &counter_count);
    struct measure main_event = measure_named(report, NULL);
    struct measures measures = {
        memory_array(event_count + counter_count + KINDS + 2, sizeof *events)};
    offer(&measures, main_event);
    for (size_t i = 0; i < event_count; i++)
        offer(&measures, events[i]);
    for (size_t i = 0; i < KINDS; i++)
        offer(&measures, of_time(report, &kinds_of_time[i]));
    for (size_t i = 0; i < counter_count; i++)
        offer(&measures, counters[i]);
    offer(&measures, (struct measure){.name = SAMPLES,
                                      .unit = "",
                                      .event = main_event.event,
                                      .column = SAMPLES,
                                      .costs = main_event.samples,
                                      .samples = main_event.samples});
    free(events);
    free(counters);
    return measures;
}

const struct measure *measures_find(struct report *report, const struct measures *measures,
                                    const char *name)
{
    const struct measure *found = named(measures, name);
    if (found || (found = named(measures, memory_format("%s-time", name))))
        return found;
    EACH_ROW (counter, report_totals(report, TABLE_COUNTERS_EVENTS)) {
        const char *next = counter_next_command(report, row_text(counter, "event"));
        if (next && strcasecmp(row_text(counter, "event"), name) == 0) {
            instr_fail(INSTR_EUNKNOWN,
                       "samples of time cannot tell where %s belong in this run; use '%s'", name,
                       next);
            return NULL;
        }
    }
    const char *list = "";
    for (size_t i = 0; i < measures->count; i++)
        list = memory_format("%s%s%s", list, i ? ", " : "", measures->items[i].name);
    instr_fail(INSTR_EUNKNOWN, "the samples of this run hold no '%s'; they have: %s", name,
               *list ? list : "nothing");
    return NULL;
}

struct profile_costs *measure_of_rank(struct report *report, const struct measure *measure,
                                      int rank)
{
    struct profile_selection selection = {measure->event, measure->column, rank, PROFILE_ALL};
    return profile_costs(report->profile, &selection);
}

const struct spread **measure_spreads(struct report *report, const struct measure *measure,
                                      const char *part)
{
    size_t count = profile_code(report->profile)->function_count;
    const struct spread **spreads = memory_array(count, sizeof *spreads);
    if (measure->is_counter || !report_shows_all(report))
        return spreads;
    const struct summary *summary = profile_summary(report->profile, "profile/functions");
    int64_t event = string_id(measure->name);
    EACH_ROW (row, summary ? summary->totals : NULL) {
        uint64_t function = (uint64_t)row_cell(row, "function");
        if (row_cell(row, "event") == event && function < count)
            spreads[function] = report_spread(summary, row, part);
    }
    return spreads;
}

static int compare_indexes(const void *first, const void *second, void *user)
{
    const int64_t *values = user;
    uint32_t a = *(const uint32_t *)first, b = *(const uint32_t *)second;
    if (values[a] != values[b])
        return values[a] > values[b] ? -1 : 1;
    return (a > b) - (a < b);
}

uint32_t *measure_order(const int64_t *values, size_t value_count, size_t *count)
{
    uint32_t *order = memory_array(value_count, sizeof *order);
    *count = 0;
    for (size_t i = 1; i < value_count; i++)
        if (values[i] > 0)
            order[(*count)++] = (uint32_t)i;
    qsort_r(order, *count, sizeof *order, compare_indexes, (void *)values);
    return order;
}
