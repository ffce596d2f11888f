/* Everything that can be laid over the call paths of a whole run, as one list to choose from. */
#ifndef INSTR_EXPORT_MEASURES_H
#define INSTR_EXPORT_MEASURES_H

#include "report/measure.h"

#include <string.h>

/* Only those with something measured: the main event, the other sampled events, the counters, and
 * last "samples", the plain number of the main event's samples. The caller frees `items`. */
struct measures {
    struct measure *items;
    size_t count;
};

struct measures measures_of(struct report *report);

/* Ignores case. NULL if there is none, with instr_last_error listing those that there are. */
const struct measure *measures_find(const struct measures *measures, const char *name);

/* One rank's part of a measure, or NULL. Free it with profile_costs_destroy. */
struct profile_costs *measure_of_rank(struct report *report, const struct measure *measure,
                                      int rank);

static inline bool measure_is_time(const struct measure *measure)
{
    return strcmp(measure->unit, "ns") == 0;
}

#endif
