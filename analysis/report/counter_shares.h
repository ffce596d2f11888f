/* How much of a counter belongs to each function, and to MPI.
 *
 * A sample carries the counter's change since the one before. That is the sampled function's only
 * if nothing else ran between the two, so these shares are given only where the log of samples
 * shows long, even stretches. Otherwise they are withheld, and sampling on the event measures them.
 */
#ifndef INSTR_REPORT_COUNTER_SHARES_H
#define INSTR_REPORT_COUNTER_SHARES_H

#include "report/report.h"

/* Where a counter's costs come from. `column` is NULL if they are withheld or were not measured. */
struct counter_source {
    const char *event, *column;
};

/* By function, or else only inside MPI against outside. */
struct counter_source counter_source(struct report *report, const char *counter, bool by_function);

/* NULL if withheld or not measured. The first is by function; the second has only its total right.
 */
const struct profile_costs *counter_costs(struct report *report, const char *counter);
const struct profile_costs *counter_part(struct report *report, const char *counter,
                                         enum profile_where where);

/* The command that shows where a counter belongs, if that is withheld; else NULL. Pooled. */
const char *counter_next_command(struct report *report, const char *counter);

#endif
