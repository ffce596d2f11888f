/* Makes up runs that a small machine cannot. Each rank's script lists its steps; they are timed as
 * MPI would time them; the real waits plugin watches; and the real merge reads the ranks' files.
 * Times are nanoseconds. */
#ifndef TESTS_DIAGNOSE_SIMULATOR_H
#define TESTS_DIAGNOSE_SIMULATOR_H

#include "diagnose/diagnosis.h"
#include "profile/profile.h"

#define US INT64_C(1000)
#define MS INT64_C(1000000)

/* Functions to spend time in. Findings know them as "simulated_solve" and so on. */
enum activity { SOLVE, ASSEMBLE, REFINE, ACTIVITY_COUNT };

struct binding {
    const char *cpus, *cores, *numa;
    const char *bound_by; /* NULL for the launcher */
    int64_t migrations;
};

struct scenario {
    int ranks;
    int ranks_per_host; /* 0 for all on one */
    void (*script)(int rank);
    /* Optional. By default each rank has a core of its own, and a host has no others. */
    struct binding (*bind)(int rank);
    int host_cores, host_cpus;
    double (*instructions_per_ns)(int rank); /* optional */
    void (*tamper)(struct table *table,
                   int rank); /* optional: sees each table before it is written */
    int64_t sample_cost;      /* by how much a sample delays its rank */
    int64_t
        clock_skew;   /* the most by which a host's clock is off; it also drifts by up to 20 ppm */
    int missing_from; /* ranks from this one on leave no file, unless it is 0 */
};

struct outcome {
    profile *profile;
    struct diagnosis *diagnosis;
    double wall, waited, lost; /* the truth; the last two over all ranks */
    size_t most_rows;          /* in any of one rank's logs */
};

struct outcome simulate(struct scenario scenario);
void outcome_clear(struct outcome *outcome);

/* Only times it. */
double simulate_wall(struct scenario scenario);

/* ---- For scripts. A call takes 3 us, and 1 ns for each byte, once it need not wait. ---- */

void compute(enum activity activity, int64_t time);
void lose_cpu(int64_t time);
void stay_paused(int64_t time);

/* Among `size` ranks from `first` on. The first is the root. */
enum collective { BARRIER, BCAST, REDUCE };
void collective(enum collective call, int first, int size, int64_t bytes);

/* A send does not wait. One call receives from all of `count` peers. */
void send_to(int peer, int64_t bytes);
void receive_from(const int *peers, int count);

#endif
