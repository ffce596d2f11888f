/* Differences between the ranks' whole-run totals. */
#ifndef INSTR_DIAGNOSE_IMBALANCE_H
#define INSTR_DIAGNOSE_IMBALANCE_H

#include "diagnose/excess.h"

struct imbalance {
    struct rank_list busiest; /* the caller clears it */
    double busy, others;      /* mean time outside MPI */
    double loss;              /* what a perfect balance would save, over all ranks */
    struct culprit culprit;
    bool off_cpu;
};

/* Returns false, and leaves nothing to clear, if the load is even or only noise made it uneven. */
bool imbalance_measure(const struct study *study, struct imbalance *imbalance);

/* "Rank 1 spends 2.00 s outside MPI against 1.00 s on the others, with the excess in f". Pooled. */
const char *imbalance_text(const struct imbalance *imbalance);

#endif
