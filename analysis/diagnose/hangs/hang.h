/* Where the ranks of an unfinished run stood at their last flush, and who waits for whom.
 * docs/internals/diagnosis.md gives the rules. Times are nanoseconds. */
#ifndef INSTR_DIAGNOSE_HANG_H
#define INSTR_DIAGNOSE_HANG_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct profile;

/* An open MPI call, or a request that one waits on. */
struct hang_operation {
    const char *function;
    int64_t site;      /* an ADDRESS cell */
    int64_t peer, tag; /* as in instr/plugin_mpi.h */
    int64_t comm;
    const char *comm_name; /* "" if it has none */
    int64_t collective;    /* its number on the communicator, from 1; 0 if it is none */
    bool sends, receives;
};

struct hang_call {
    struct hang_operation operation;
    int64_t thread, duration;
    struct hang_operation *requests;
    size_t request_count;
};

/* What a rank's last samples show. */
struct hang_activity {
    const char *function; /* NULL if there are none */
    const char *file;
    int line;
    bool idle;             /* they are old: it has used no CPU since */
    bool is_blocked_there; /* and it was seen waiting in that function */
};

struct hang_rank {
    struct hang_call *calls; /* one for each thread that is in MPI: the main thread's, if it is, */
    size_t call_count;       /* or else the longest, comes first */
    struct hang_activity activity; /* only if the main thread is outside MPI */
};

/* Ranks in the same state at the same place. A rank is in one group for each of its open calls. */
struct hang_group {
    const char *state;
    const struct hang_call *call; /* that of the first rank; NULL outside MPI */
    struct hang_activity activity;
    int *ranks, *peers; /* sorted */
    size_t rank_count, peer_count;
    bool same_tag;
    int64_t shortest, longest; /* of the calls' durations */
};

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
    struct hang_rank *ranks; /* by world rank; NULL if every measured rank finished */
    size_t rank_count;
    struct hang_group *groups; /* largest first */
    size_t group_count;
    struct hang_cause *causes; /* costliest first; none for a run that was making progress */
    size_t cause_count;
};

/* Returns 0 or a negative instr_error. The result borrows names from the profile. It costs next to
 * nothing for a run in which every rank finished. */
int hang_find(struct profile *profile, struct hang **hang);
void hang_destroy(struct hang *hang);

/* The NULL-ended names of the tables that hang_find reads. */
extern const char *const hang_tables[];

#endif
