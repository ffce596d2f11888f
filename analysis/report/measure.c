#include "report/measure.h"

#include "store/memory.h"

#include <stdlib.h>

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
