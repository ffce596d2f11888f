/* The simulator's steps, and their timing. */
#ifndef TESTS_DIAGNOSE_SCHEDULE_H
#define TESTS_DIAGNOSE_SCHEDULE_H

#include "simulator.h"

#define SAMPLE_PERIOD (4 * MS)

/* The first are the collectives. STEP_ARRIVAL is a receive that the next STEP_WAIT completes. */
enum step_kind {
    STEP_SEND = REDUCE + 1,
    STEP_WAIT,
    STEP_ARRIVAL,
    STEP_COMPUTE,
    STEP_PREEMPTED,
    STEP_PAUSED
};

struct step {
    int kind, peer, size; /* `peer` is also a collective's first rank, and an activity */
    uint32_t number;
    int64_t amount; /* bytes, or time */
    int64_t start, end;
};

struct script {
    struct step *steps;
    size_t count, done;
    int64_t now, worked, waited;
};

/* One for each rank. */
struct script *schedule_create(const struct scenario *scenario);
void schedule_destroy(struct script *scripts, int ranks);

/* How long the rank has worked when it takes that sample: somewhere in each period, so that samples
 * cannot keep step with a script. */
int64_t work_at_sample(int rank, int64_t number);

#endif
