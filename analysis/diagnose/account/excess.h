/* Which functions a late rank ran in excess. The windows hold few samples, but they tell which
 * kinds of segment it had more of: those before some site, of some length. All the run's samples
 * then tell what such segments are made of. */
#ifndef INSTR_DIAGNOSE_ACCOUNT_EXCESS_H
#define INSTR_DIAGNOSE_ACCOUNT_EXCESS_H

#include "diagnose/account/account.h"

/* Reads them when they are first needed. */
struct samples *samples_create(const struct job *job);
void samples_destroy(struct samples *self);

/* The samples that stand for a rank's segments before that address, or NONE if there are none. */
int32_t samples_class(struct samples *self, int rank, int64_t address, double length);

/* Those of all its work. */
int32_t samples_of_rank(struct samples *self, int rank);

/* So much time of a class was spent in excess for a late rank; or, if negative, by those that
 * waited. */
struct term {
    int32_t source; /* the caller's own */
    int32_t class;
    double time;
};

struct blamed_functions {
    int count;
    uint32_t functions[MOST_BLAMED];
    double shares[MOST_BLAMED]; /* of the terms' sum */
    bool is_whole;              /* the shares add up to 1 */
    bool is_distinct;           /* the others hardly run the first */
    bool is_spread;             /* the samples are enough to show that no function stands out */
};

struct blamed_functions excess_find(struct samples *self, const struct term *terms, size_t count);

/* Adds the blamed functions' time in one of those terms. `known` keeps what is
 * learnt for the next call: a double[MOST_BLAMED] for each class. */
void excess_split(struct samples *self, const struct blamed_functions *blamed,
                  const struct term *term, struct groups *known, double times[MOST_BLAMED]);

/* What the late ranks' whole runs hold in excess of the others'. The caller frees the terms. */
struct term *excess_of_runs(struct samples *self, const struct rank_list *late, size_t *count);

#endif
