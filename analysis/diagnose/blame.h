/* Who made the others wait at one call site, and doing what. */
#ifndef INSTR_DIAGNOSE_BLAME_H
#define INSTR_DIAGNOSE_BLAME_H

#include "diagnose/excess.h"
#include "diagnose/panel.h"

struct blame {
    struct rank_list late;
    double cost;            /* the site's waiting, as far as they can have caused it */
    bool rotates;           /* the late ranks take turns, and wait for each other */
    struct culprit culprit; /* has no function unless that explains the lateness */
    bool off_cpu;           /* the late ranks slept, or were in the kernel */
};

/* Returns false if the site's waiting is not down to any rank's own work: if it is the latency of
 * the network, was passed on from another site, or came from other processes taking the CPU. */
bool blame_site(const struct study *study, const struct transfer *transfer,
                const struct panel *panel, const int64_t *site, struct blame *blame);

#endif
