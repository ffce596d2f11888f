/* One way of weighing the code: a sampled event, a kind of time, or a counter. */
#ifndef INSTR_REPORT_MEASURE_H
#define INSTR_REPORT_MEASURE_H

#include "report/report.h"

#include <string.h>

struct measure {
    const char *name;
    const char *unit; /* for units_value */
    bool is_counter;
    const char *event, *column;          /* as in struct profile_selection */
    const struct profile_costs *costs;   /* NULL if it was not measured */
    const struct profile_costs *samples; /* how many samples are behind `costs` */
};

/* `name` is a sampled event or a counter, or NULL for report_main_event. */
struct measure measure_named(struct report *report, const char *name);

/* What code is shown by unless the user chooses: wall time where that is much more than CPU time,
 * and else report_main_event. */
struct measure measure_default(struct report *report);

/* Every sampled event that was asked for, or every counter that the samples carry, if withheld too.
 * The caller frees the array. */
struct measure *measure_events(struct report *report, size_t *count);
struct measure *measure_counters(struct report *report, size_t *count);

/* All that can be chosen, having something measured: the main event, the other sampled events,
 * wall, kernel and blocked time, the counters, and last "samples", the plain number of the main
 * event's samples. The caller frees `items`. */
struct measures {
    struct measure *items;
    size_t count;
};

struct measures measures_of(struct report *report);

/* Ignores case, and a missing "-time". NULL if there is none, with instr_last_error saying what
 * there is, or why it is withheld. */
const struct measure *measures_find(struct report *report, const struct measures *measures,
                                    const char *name);

/* One rank's part of a measure, or NULL. Free it with profile_costs_destroy. */
struct profile_costs *measure_of_rank(struct report *report, const struct measure *measure,
                                      int rank);

static inline bool measure_is_time(const struct measure *measure)
{
    return strcmp(measure->unit, "ns") == 0;
}

/* How each function's "self" or "total" varies over the ranks, indexed like profile_code.functions;
 * NULL where that is not known. The caller frees the array. */
const struct spread **measure_spreads(struct report *report, const struct measure *measure,
                                      const char *part);

/* The indexes, but 0, of the positive values, largest first. The caller frees the array. */
uint32_t *measure_order(const int64_t *values, size_t value_count, size_t *count);

#endif
