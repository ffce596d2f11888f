/* How each rank's time divides, and the POP efficiencies that follow from it. */
#ifndef INSTR_DIAGNOSE_EFFICIENCY_H
#define INSTR_DIAGNOSE_EFFICIENCY_H

#include "diagnose/study.h"

/* Fills the study's `rank`, `listeners`, `run_time` and `rank_time`. */
void measure_ranks(struct study *study);

/* Sums over the ranks that take part in a run or a region. Starts zeroed. */
struct usefulness {
    int ranks;
    double useful, most_useful, longest;
};

struct usefulness run_usefulness(const struct study *study);

/* Returns a struct usefulness for each region's path. */
struct groups region_usefulness(const struct study *study);

struct efficiency efficiency_of(struct usefulness usefulness);

#endif
