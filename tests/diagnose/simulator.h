/* Makes up runs that a small machine cannot: the real waits plugin watches ranks that follow a
 * script on a virtual clock, and the real merge reads their files. Times are nanoseconds. */
#ifndef TESTS_DIAGNOSE_SIMULATOR_H
#define TESTS_DIAGNOSE_SIMULATOR_H

#include "diagnose/diagnosis.h"
#include "profile/profile.h"

/* Functions to spend time in. Findings know them as "simulated_solve" and so on. */
enum activity { SOLVE, ASSEMBLE, REFINE, ACTIVITY_COUNT };
enum call { BARRIER, BCAST, REDUCE, SEND, RECV, CALL_COUNT };

struct seating {
    const char *cpus, *cores, *numa;
    const char *bound_by; /* NULL for the launcher */
    int64_t migrations;
};

struct scenario {
    int ranks;
    int ranks_per_host; /* 0 for all on one */
    void (*script)(int rank);
    /* Optional. By default each rank has a core of its own, and a host has no others. */
    struct seating (*seat)(int rank);
    int host_cores, host_cpus;
    double (*instructions_per_ns)(int rank); /* optional */
    void (*tamper)(struct table *table);     /* optional: sees each table before it is written */
    int64_t sample_cost; /* by how much a sample delays its rank, give or take a half */
    int missing_from;    /* ranks from this one on leave no file, unless it is 0 */
};

struct outcome {
    profile *profile;
    struct diagnosis *diagnosis;
    size_t most_rows;      /* in any of one rank's logs */
    size_t most_undrained; /* appended to one log between two flushes */
};

struct outcome simulate(struct scenario scenario);
void outcome_clear(struct outcome *outcome);

/* ---- For scripts ---- */

int64_t now(void);
void compute(enum activity activity, int64_t time);
/* When any rank would end so much computing, if it has been on its CPU from the start. */
int64_t end_of_compute(int rank, int64_t start, int64_t time);
void lose_cpu(int64_t time);
void stay_paused(int64_t time);

/* Calls that return at `end`, on a communicator of `size` ranks or with a peer. */
void collective(enum call call, int64_t comm, int size, int root, int64_t bytes, int64_t end);
void message(enum call call, int peer, int64_t bytes, int64_t end);

#endif
