/* Where the ranks of an unfinished run stood at their last flush, and who waits for whom. */
#ifndef INSTR_DIAGNOSE_HANG_H
#define INSTR_DIAGNOSE_HANG_H

#include <stddef.h>
#include <stdint.h>

struct profile;

/* Why some ranks cannot go on: a `deadlock` finding. */
struct hang_cause {
    char *text; /* whole sentences, with the source lines and what to try */
    int *ranks; /* sorted: those in the wait cycle, or those that the others wait for */
    size_t rank_count;
    const char *function; /* the MPI call of a cycle, or what the absent ranks ran; or NULL */
    const char *file;     /* where the first of the waiting ranks stands; or NULL */
    int line;
    int64_t waited_ns; /* summed over the ranks that it holds up */
};

struct hang {
    struct hang_cause *causes; /* costliest first; none for a run that was making progress */
    size_t cause_count;
};

/* Returns 0 or a negative instr_error. The result borrows names from the profile. It costs next to
 * nothing for a run in which every rank finished. */
int hang_find(struct profile *profile, struct hang **hang);
void hang_destroy(struct hang *hang);

#endif
