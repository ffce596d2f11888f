/* What the threads of each rank lose among themselves, estimated from the samples.
 * docs/internals/diagnosis.md explains the method. Times are nanoseconds. */
#ifndef INSTR_THREADS_TEAMS_H
#define INSTR_THREADS_TEAMS_H

#include "profile/profile.h"

enum team_loss_kind { TEAM_SERIAL, TEAM_IMBALANCE, TEAM_LOCK, TEAM_PREEMPTED };

struct team_loss {
    enum team_loss_kind kind;
    int rank;
    uint32_t function; /* or 0 */
    double share;      /* of the team's time outside MPI */
};

/* The losses of one kind in one function, over all ranks. */
struct team_cause {
    struct profile_frame at; /* the costliest line */
    int threads;             /* in the largest team */
    double idle;             /* summed over threads */
    double uneven;           /* the part of that which the threads' total work explains */
};

typedef struct teams teams;

/* Tells the program's own functions from those of libraries. */
typedef bool (*teams_filter)(const struct profile_code *code,
                             const struct profile_function *function);

/* Borrows the profile. Reads ranks' samples only if the run has OpenMP or waits for locks. */
teams *teams_measure(profile *run, teams_filter is_own);
void teams_destroy(teams *self);

const struct team_loss *teams_losses(const teams *self, size_t *count);
struct team_cause teams_cause(const teams *self, enum team_loss_kind kind, uint32_t function);

/* For a sample in which a thread idles in a parallel region: the stack of what its team was doing
 * at about that time. Any other stack stays as it is. Cheap in rising rank order. */
int64_t teams_stand_in(teams *self, int rank, int64_t stack, int64_t time);

/* DERIVED_TEAMS, DERIVED_PARALLEL_REGIONS and DERIVED_TEAM_REGIONS; the caller's to destroy. */
struct table *teams_tabulate(const teams *self);
struct table *teams_tabulate_regions(const teams *self);
struct table *teams_tabulate_named_regions(const teams *self);

#endif
