/* Brings together the parts that ranks played in each kept collective. */
#ifndef INSTR_DIAGNOSE_MATCHING_H
#define INSTR_DIAGNOSE_MATCHING_H

#include "diagnose/rows.h"
#include "diagnose/study.h"

struct match {
    int members, rarity;
    int busiest, source;      /* ranks: the one with the most work, and a one-to-all's root or -1 */
    int64_t shortest, latest; /* the least `duration` and the greatest `before` */
    int64_t least_work, most_work, source_work;
};

/* Returns a struct match for each instance, or for an even share of them if they exceed `limit`. */
struct groups match_collectives(const struct study *study, size_t limit);

/* NULL unless enough ranks kept the instance for its waiting to be known. */
const struct match *match_of(const struct study *study, const struct groups *matches,
                             const struct part *part);

/* How long that part waited. */
double match_wait(const struct match *match, const struct part *part);

/* Whether it waited for the root of a one-to-all, and the root was late through its own work. */
bool match_blames_source(const struct match *match, const struct part *part);

#endif
