/* A keyed table merged over threads and ranks. */
#ifndef INSTR_STORE_SUMMARY_H
#define INSTR_STORE_SUMMARY_H

#include "store/store.h"

#include <math.h>

/* How one value varies over ranks, each rank's threads merged first. In a SUM column, a rank that
 * has the table but not the row counts as 0. A rank that did not measure the value does not count.
 */
struct spread {
    int64_t ranks; /* how many count; if 0, the integers are not measured and the doubles NaN */
    int64_t sum, min, max;
    int64_t min_rank, max_rank; /* the lowest, on a tie */
    double mean, deviation;     /* the population's standard deviation */
};

#define SPREAD_OF_NOTHING                                                                          \
    ((struct spread){0, INSTR_NOT_MEASURED, INSTR_NOT_MEASURED, INSTR_NOT_MEASURED,                \
                     INSTR_NOT_MEASURED, INSTR_NOT_MEASURED, NAN, NAN})

struct summary {
    /* The keys but "rank" and "thread", then each value merged by its rule (LAST: the lowest
     * rank's). Sorted by key. */
    struct table *totals;
    struct spread *spreads; /* one for each cell of `totals`; only numeric values' mean anything */
};

static inline const struct spread *summary_spread(const struct summary *summary, size_t row,
                                                  int column)
{
    return &summary->spreads[row * summary->totals->column_count + (size_t)column];
}

void summary_destroy(struct summary *summary);

/* As the tables "totals/NAME" and "spread/NAME". Reading gives INSTR_EUNKNOWN if they are absent.
 */
#define SUMMARY_TOTALS "totals/"
int summary_write(store *file, const struct summary *summary);
int summary_read(store *file, const char *name, struct summary **summary);

#endif
