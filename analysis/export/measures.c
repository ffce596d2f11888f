#include "export/measures.h"

#include "base/error.h"
#include "store/memory.h"

#include <stdlib.h>
#include <strings.h>

#define SAMPLES "samples"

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
    offer(&measures, (struct measure){.name = SAMPLES, .unit = "", .costs = main_event.samples});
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
    instr_fail(INSTR_EUNKNOWN, "the samples of this run hold no '%s'; use one of: %s", name, list);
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
