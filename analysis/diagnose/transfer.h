/* What each class of calls costs when it need not wait. The rest of its time is waiting. */
#ifndef INSTR_DIAGNOSE_TRANSFER_H
#define INSTR_DIAGNOSE_TRANSFER_H

#include "diagnose/rows.h"
#include "diagnose/study.h"

struct kept_sums {
    double time, transfer;
};

struct class_cost {
    double per_call;          /* NAN if unknown */
    int64_t instances;        /* what that rests on */
    double calls, time;       /* of all its calls */
    struct kept_sums certain; /* the instances that were sure to be kept */
    struct kept_sums drawn;   /* the others that were, scaled up by their rarity */
};

struct transfer {
    struct groups classes; /* struct class_cost, by call_class */
    struct groups matches; /* see matching.h */
    double *blame;         /* for each rank, the waiting in collectives that it caused */
};

struct transfer *transfer_estimate(const struct study *study);
void transfer_destroy(struct transfer *transfer);

/* The waiting in one rank's calls of a class, given struct class_cost by call_class. */
struct waiting transfer_waiting(const struct groups *classes, const struct call_totals *totals);

/* Fills in the waiting of the study's ranks and sites. */
void transfer_split(const struct transfer *transfer, struct study *study);

#endif
