/* What the files behind teams.h share. */
#ifndef INSTR_THREADS_PRIVATE_H
#define INSTR_THREADS_PRIVATE_H

#include "store/keyset.h"
#include "threads/teams.h"

enum activity {
    ACTIVITY_WORK,
    ACTIVITY_IDLE,
    ACTIVITY_LOCK,  /* spinning or asleep */
    ACTIVITY_MUTEX, /* waits only when it is in the kernel */
    ACTIVITY_UNKNOWN,
    ACTIVITY_OWN, /* instr's */
};

/* What a sample in a node of the calling-context tree means. */
struct team_node {
    enum activity activity;
    uint32_t region; /* the MARKER_REGION node that it is under, or 0 */
    uint32_t serial; /* outside regions: the function to name for it */
    bool holds_region;
};

struct team {
    int threads;   /* 0 if not known */
    double time;   /* of its leader outside MPI; 0 unless it has an OpenMP team */
    double useful; /* the mean of its threads' work in that time */
    double serial; /* the part of `time` outside parallel regions */
    int64_t leader;
    bool blocks_at_work; /* its workers do, which no log shows */
};

/* Summed over ranks; all but `time` over threads too. */
struct region_total {
    struct profile_frame at;
    double time, available, work, most_work, idle, lock;
};

struct work_sample {
    int64_t time, stack;
};

struct teams {
    profile *run;
    const struct profile_code *code;
    teams_filter is_own;
    struct team_node *nodes;
    bool has_openmp;

    struct team *ranks;
    struct team_loss *losses;
    size_t loss_count;
    struct keyset cause_keys, region_keys; /* function, file and line; a cause has its kind too */
    struct team_cause *causes;
    struct region_total *regions;
    size_t cause_count, region_count;

    int logged_rank; /* whose samples of work in regions these are, by time */
    struct work_sample *log;
    size_t log_count;
};

static inline const struct team_node *teams_node(const teams *self, int64_t stack)
{
    const struct profile_code *code = self->code;
    return &self->nodes[(uint64_t)stack < code->stack_count ? code->stacks[stack].node : 0];
}

/* Sets `nodes` and `has_openmp`. */
void teams_classify_nodes(teams *self);

/* The innermost of the program's own frames, or else the innermost named one. */
struct profile_frame teams_own_frame(const teams *self, int64_t stack);

/* The stack that ends in the MARKER_REGION above that one, or 0. */
int64_t teams_opener(const teams *self, int64_t stack);

/* Adds to `losses` and `causes`. */
void teams_charge(teams *self, struct team_loss loss, struct team_cause cause);
struct region_total *teams_region(teams *self, struct profile_frame at);

#endif
