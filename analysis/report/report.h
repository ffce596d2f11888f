/* What the sections of a report share: the part of the run that is shown, and what has been read of
 * it. Everything returned belongs to the report. */
#ifndef INSTR_REPORT_REPORT_H
#define INSTR_REPORT_REPORT_H

#include "diagnose/diagnosis.h"
#include "diagnose/hangs/hang.h"
#include "profile/profile.h"
#include "store/row.h"

#include <jansson.h>

struct report {
    profile *profile;
    const struct profile_run *run;
    int rank, thread; /* or PROFILE_ALL; set them before the first use */

    struct diagnosis *diagnosis;
    struct hang *hang;
    const char *failure;
    double elapsed;                     /* 0 until known */
    json_t *sections;                   /* those that report_get has made */
    json_t *counter_verdicts;           /* see counter_shares.c */
    struct named_caller *named_callers; /* see library_calls.h */
    struct kept_summary *summaries;
    struct kept_costs *costs;
    size_t summary_count, costs_count;
};

/* Borrows the profile, which must outlive the report. */
struct report *report_create(profile *opened);
void report_destroy(struct report *report);

/* Whether a rank, or a rank's thread, is in the part that is shown. */
bool report_shows(const struct report *report, int64_t rank, int64_t thread);
bool report_shows_all(const struct report *report);

/* How many measured ranks are shown, and the measured time of the longest. */
int report_rank_count(const struct report *report);
double report_elapsed(struct report *report);

/* Whether the program started MPI, and whether its calls were recorded, even if it made none. */
bool report_uses_mpi(struct report *report);
bool report_has_mpi_calls(struct report *report);

/* A table merged over the ranks and threads shown; NULL if they have no such table. */
const struct summary *report_summary(struct report *report, const char *table);
const struct table *report_totals(struct report *report, const char *table);

/* The spread of one value in a row of a summary's totals, or NULL. */
const struct spread *report_spread(const struct summary *summary, struct row row,
                                   const char *column);

/* As profile_costs, for the ranks and threads shown. NULL for a NULL event. */
const struct profile_costs *report_costs(struct report *report, const char *event,
                                         const char *column, enum profile_where where);

/* One column of the samples of CPU time, such as "weight" or PROFILE_WALL; NULL if there are none.
 */
const struct profile_costs *report_time_costs(struct report *report, const char *column,
                                              enum profile_where where);

/* The sampled event that code is ranked by: CPU time, else the first there is; or NULL. */
const char *report_main_event(struct report *report);

/* NULL on failure, which report_failure then names. */
const struct diagnosis *report_diagnosis(struct report *report);
const struct hang *report_hang(struct report *report);

/* Whether waiting is summed over a whole trace, and so is no estimate. */
bool report_waiting_is_exact(struct report *report);

/* NULL, or why something that was asked for could not be read or worked out. */
const char *report_failure(const struct report *report);

#endif
