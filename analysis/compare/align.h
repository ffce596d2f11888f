/* Lines up the rows of one section over several runs, which may be of different builds. */
#ifndef INSTR_COMPARE_ALIGN_H
#define INSTR_COMPARE_ALIGN_H

#include "report/data/data.h"

struct runs {
    struct report **reports;
    size_t count;
};

/* Each returns an array of {"row": the row from the last run that has it, "runs": [for each run,
 * the array of its rows that match]}. */
json_t *align_by(struct runs runs, const char *section, const char *member);

/* By kind and function. */
json_t *align_findings(struct runs runs);

/* Edits move lines, so a caller's sites of one MPI function are paired in their order. Where their
 * number differs between runs they are taken together, and have no line. */
json_t *align_sites(struct runs runs);

/* A member summed over one run's matching rows. With none it is 0 if the run `measured` such
 * things, and else NAN. */
double aligned_sum(const json_t *item, size_t run, const char *member, bool measured);

/* A new object with the NULL-ended members of the item's row. */
json_t *aligned_identity(const json_t *item, const char *const *members);

/* The CPU time that one sample of the run stands for; NAN if it has none. */
double sampling_period(struct report *report);

enum sample_clock { CPU_CLOCK, WALL_CLOCK };

/* Each is NULL or NAN if the run did not measure that time. */
const struct profile_costs *sampled_costs(struct report *report, enum sample_clock clock);
double sampled_period(struct report *report, enum sample_clock clock);

/* Whether `after` and `scale` times `before`, both sampled times, differ by no more than chance. */
bool within_noise(double before, double before_period, double scale, double after,
                  double after_period);

#endif
