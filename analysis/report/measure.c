#include "report/measure.h"

#include "base/error.h"
#include "store/memory.h"

#include <stdlib.h>
#include <strings.h>

#define SAMPLES "samples"

static struct measure of_event(struct report *report, struct row event)
{
    const char *name = row_text(event, "event");
    return (struct measure){.name = name,
                            .unit = row_cell(event, "is_time") > 0 ? "ns" : "",
                            .costs = report_costs(report, name, "weight", PROFILE_ANYWHERE),
                            .samples = report_costs(report, name, "samples", PROFILE_ANYWHERE)};
}

static struct measure of_counter(struct report *report, struct row counter)
{
    const char *name = row_text(counter, "event");
    return (struct measure){
        .name = name,
        .unit = row_text(counter, "unit"),
        .is_counter = true,
        .costs = report_counter_costs(report, name, PROFILE_ANYWHERE),
        .samples = report_costs(report, report_main_event(report), "samples", PROFILE_ANYWHERE)};
}

struct measure measure_named(struct report *report, const char *name)
{
    name = name ? name : report_main_event(report);
    struct row event = row_where(report_totals(report, "sampler/events"), "event", string_id(name));
    struct measure measure = {.name = name ? name : "", .unit = ""};
    if (event.table)
        measure = of_event(report, event);
    if (measure.costs || !name)
        return measure;
    struct row counter =
        row_where(report_totals(report, "counters/events"), "event", string_id(name));
    return counter.table ? of_counter(report, counter) : measure;
}

struct measure *measure_events(struct report *report, size_t *count)
{
    struct measure *measures = NULL;
    *count = 0;
    EACH_ROW (event, report_totals(report, "sampler/events"))
        *APPEND(measures, *count) = of_event(report, event);
    return measures;
}

struct measure *measure_counters(struct report *report, size_t *count)
{
    struct measure *measures = NULL;
    *count = 0;
    EACH_ROW (counter, report_totals(report, "counters/events")) {
        struct measure measure = of_counter(report, counter);
        if (measure.costs)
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
    size_t event_count, counter_count;
    struct measure *events = measure_events(report, &event_count);
    struct measure *counters = measure_counters(report, &counter_count);
    struct measure main_event = measure_named(report, NULL);
    struct measures measures = {memory_array(event_count + counter_count + 2, sizeof *events)};
    offer(&measures, main_event);
    for (size_t i = 0; i < event_count; i++)
        offer(&measures, events[i]);
    for (size_t i = 0; i < counter_count; i++)
        offer(&measures, counters[i]);
    offer(&measures, (struct measure){.name = SAMPLES,
                                      .unit = "",
                                      .costs = main_event.samples,
                                      .samples = main_event.samples});
    free(events);
    free(counters);
    return measures;
}

const struct measure *measures_find(const struct measures *measures, const char *name)
{
    const struct measure *found = named(measures, name);
    if (found)
        return found;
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
    struct profile_selection selection = {report_main_event(report), NULL, rank, PROFILE_ALL};
    if (measure->is_counter)
        selection.column = memory_format("counter:%s", measure->name);
    else if (strcmp(measure->name, SAMPLES) == 0)
        selection.column = SAMPLES;
    else
        selection.event = measure->name;
    return profile_costs(report->profile, &selection);
}

const struct spread **measure_spreads(struct report *report, const struct measure *measure)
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
            spreads[function] = report_spread(summary, row, "self");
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
