/* Counters and plugin values over time. core/timeline holds running totals; this turns those of
 * summed columns into rates, and leaves levels, such as resident memory, as they are. */
#ifndef INSTR_REPORT_SERIES_H
#define INSTR_REPORT_SERIES_H

#include "profile/profile.h"
#include "store/keyset.h"

struct series {
    const char *name, *unit, *description; /* pooled */
    bool is_rate;                          /* in `unit` a second */
    bool has_gaps;                         /* so a total that stands still was not measured */
};

/* A series' value between two flushes of a rank, in nanoseconds since that rank's start. */
struct series_step {
    size_t series;
    int64_t start, end;
    double value;
};

/* The series met so far. Start one as SERIES_SET_EMPTY. */
struct series_set {
    struct keyset keys;
    struct series *items; /* keys.count of them */
    size_t capacity;
};

#define SERIES_SET_EMPTY ((struct series_set){.keys.width = 4})

void series_set_clear(struct series_set *set);

/* One rank's steps, each series' in order of time. The caller frees them. */
struct series_step *series_steps(struct series_set *set, profile *run, int rank, size_t *count);

#endif
