/* Steps much shorter than a sample leave few samples in the kept instances. The samples of all
 * steps still show a function that runs in late steps only. */
#ifndef INSTR_DIAGNOSE_SHORT_STEPS_H
#define INSTR_DIAGNOSE_SHORT_STEPS_H

#include "diagnose/excess.h"

/* A call at the site takes about `transfer` on a late rank, and `wait` more on the others. The
 * result has a function only if that is special to the late steps. */
struct culprit compare_short_steps(const struct study *study, const struct rank_list *ranks,
                                   const int64_t *site, double transfer, double wait);

#endif
