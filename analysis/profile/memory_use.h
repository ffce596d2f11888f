/* Whether each rank's memory keeps rising, when it would run out, and which call paths keep it.
 * docs/internals/diagnosis.md explains the tests. Amounts are bytes, times are seconds, and NAN is
 * not known. */
#ifndef INSTR_PROFILE_MEMORY_USE_H
#define INSTR_PROFILE_MEMORY_USE_H

#include "profile/profile.h"

enum memory_kill { MEMORY_NOT_KILLED, MEMORY_LIKELY_KILLED, MEMORY_KILLED };

struct memory_use {
    double resident, peak;
    bool is_judged, is_growing; /* the first needs enough readings */
    double growth;              /* a second, from `since` to `until`, if it is judged */
    double since, until;
    double flush_interval; /* the last */

    /* Of all the ranks that share its nearest limit. */
    const char *cgroup; /* "" for the node's memory */
    double limit, available, oom_kills;
    double exhausted_in; /* after `until`; known only if some of them are growing */
    enum memory_kill kill;
};

/* One for each rank of the run. The caller frees them. */
struct memory_use *memory_use_create(profile *run);

/* Adds to `growth`, which is indexed like profile_code.stacks, the bytes a second of each call
 * path whose blocks kept rising while the rank was judged. False without enough of the heap
 * plugin's data. */
bool memory_use_add_heap_growth(profile *run, int rank, const struct memory_use *use,
                                double *growth);

#endif
