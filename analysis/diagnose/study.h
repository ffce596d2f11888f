/* What the steps of the diagnosis share while they study a run. Times are nanoseconds. */
#ifndef INSTR_DIAGNOSE_STUDY_H
#define INSTR_DIAGNOSE_STUDY_H

#include "diagnose/diagnosis.h"
#include "diagnose/groups.h"
#include "profile/profile.h"

/* As in struct waiting. */
struct wait_sums {
    double wait, instances, time;
};

struct rank_times {
    bool measured;    /* for long enough to be compared with the others */
    int64_t thread;   /* the one that stands for the rank, and whose times these are */
    double useful;    /* outside MPI */
    double blocked;   /* asleep, or in the kernel */
    double preempted; /* ready to run, but without a CPU; NAN if unknown */
    double suspended; /* which is not part of `useful`; nor is the next */
    double bypassed;  /* in MPI calls that went past instr */
    bool has_clocks;
    const char *pinned_by; /* INSTR_PIN, if that moved it; else NULL */
    bool lacks_cpus;
    int busy_threads;       /* of the whole rank; 1 without clocks */
    struct wait_sums waits; /* of all its threads */
};

struct site_times {
    struct wait_sums waits;
    double lost;       /* the waiting of all but listeners */
    double worst_lost; /* that of one rank */
    int64_t role;
    bool explained; /* some finding accounts for it */
};

struct study {
    profile *profile;
    const struct profile_run *run;
    const struct profile_code *code;

    double run_time;  /* of the longest rank, less the time for which it was suspended */
    double rank_time; /* that, times the measured ranks: what costs are compared with */
    double most_suspended;
    struct rank_times *rank;
    struct keyset listeners; /* rank, thread: helpers that sit in MPI while the main thread works */
    struct groups sites;     /* struct site_times, by function and site */

    struct finding *findings;
    int64_t *finding_sites; /* function and site of each */
    size_t finding_count, finding_capacity, finding_site_capacity;
};

/* A sorted set of ranks. Starts zeroed. */
struct rank_list {
    int *ranks;
    size_t count, capacity;
};

/* Keeps it sorted and free of repeats; quickest in rising order. */
void rank_list_add(struct rank_list *list, int rank);
bool rank_list_has(const struct rank_list *list, int rank);
void rank_list_clear(struct rank_list *list);

/* "rank 3" or "ranks 0-3,8", to start a sentence or not. Pooled. */
const char *rank_list_text(const struct rank_list *list, bool capital);

/* The mean, over some ranks, of a member of struct rank_times. */
#define MEAN_TIME(study, list, member) mean_time(study, list, offsetof(struct rank_times, member))
double mean_time(const struct study *study, const struct rank_list *list, size_t offset);

/* The part of the run in which these ranks were not kept off their CPUs. Samples count CPU time, so
 * they see only this much of a delay. */
double cpu_share_of(const struct study *study, const struct rank_list *list);

/* Whether these ranks took about `delay` longer than the others by sleeping or in the kernel. Other
 * processes taking their CPU look the same, so that must be ruled out. */
bool was_off_cpu(const struct study *study, const struct rank_list *late, double delay);

/* Whether so much of MPI went past instr that the time outside it is not known. */
bool mpi_was_bypassed(const struct study *study);

/* Adds a finding, with a copy of `ranks`. `site` is a function and site, or NULL; the finding's
 * source line is the site's unless it has its own. */
void study_add_finding(struct study *study, struct finding finding, const struct rank_list *ranks,
                       const int64_t *site);

/* Whether one of the findings so far is of this kind. */
bool study_has_finding(const struct study *study, const char *kind);

/* Pooled phrases: "MPI_Recv at halo.c:88"; "1.20 s"; "force (pair.c:12)". */
const char *site_text(const struct study *study, const int64_t *site);
const char *time_text(double time);
const char *function_text(const struct profile_function *function);

/* A computed time as a cell. NAN is not measured. */
int64_t cell_of_time(double time);

/* The steps that add findings, in the order in which they run: each leaves out what an earlier one
 * has explained. */
int find_deadlocks(struct study *study);
void find_suspensions(struct study *study);
void find_unmeasured_time(struct study *study);
void find_slow_hosts(struct study *study);
struct transfer;
void find_lateness(struct study *study, const struct transfer *transfer);
void find_polling(struct study *study);
void find_small_messages(struct study *study);
void find_bad_placement(struct study *study);
void find_load_imbalance(struct study *study);
void find_gaps_in_data(struct study *study);
void name_pinning_in_findings(struct study *study);

#endif
