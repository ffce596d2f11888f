/* What late ranks ran that the others did not, from the samples of both. */
#ifndef INSTR_DIAGNOSE_EXCESS_H
#define INSTR_DIAGNOSE_EXCESS_H

#include "diagnose/study.h"

struct excess_sums {
    double late, difference;
    double variance; /* of the difference, in units of the sampling period */
};

/* The samples of a comparison: struct excess_sums, by stack. */
#define EXCESS_NONE GROUPS_OF(struct excess_sums, 1)

/* `factor` scales the weight: it is positive for a late rank, and negative for one that waited. */
void excess_add(struct groups *excess, int64_t stack, int64_t weight, double factor);

/* Compares what two sets of samples consist of, whatever their sizes. Both were added with the
 * factor 1. */
void excess_add_shares(struct groups *excess, const struct groups *late,
                       const struct groups *others);

struct culprit {
    const struct profile_function *function; /* NULL if none stands out from the sampling noise */
    const struct profile_function *inner;    /* where most of that time goes, if elsewhere */
    const struct profile_function
        *caller;        /* a caller that is just as much to blame, if no `inner` */
    double difference;  /* the function's extra time */
    double specificity; /* the part of the late ranks' time in it that is extra, from 0 to 1 */
    double sampled;     /* all the extra CPU time */
    double noise;       /* the standard error of that */
    bool broad;         /* much of the excess is in other functions */
    bool over_run;      /* it comes from whole profiles */
    bool even;          /* several functions all take longer alike */
};

/* Empties `excess`. */
struct culprit excess_conclude(const struct study *study, struct groups *excess);

/* Compares whole-run profiles outside MPI: the mean of `late` with the mean of other ranks. */
struct culprit excess_over_run(const struct study *study, const struct rank_list *late);

/* Whether the late ranks run something that the others hardly do. */
static inline bool culprit_is_special(const struct culprit *culprit)
{
    return culprit->function && culprit->specificity >= 0.75;
}

/* Whether that is also most of their excess. */
static inline bool culprit_is_distinct(const struct culprit *culprit)
{
    return culprit_is_special(culprit) && !culprit->broad;
}

/* "react (solver.c:33), mostly in pow". Pooled. */
const char *culprit_text(const struct culprit *culprit);

/* Sets a finding's function and source line, if there is a culprit. */
void culprit_mark(const struct culprit *culprit, struct finding *finding);

#endif
