/* How each rank's time divides, by its clocks. Times are nanoseconds. */
#ifndef INSTR_DIAGNOSE_JOB_H
#define INSTR_DIAGNOSE_JOB_H

#include "diagnose/groups.h"
#include "diagnose/rank_list.h"
#include "present/units.h"
#include "profile/profile.h"
#include "store/row.h"
#include "threads/teams.h"

/* `time` is the sum of the next five, except for a rank that was cut off. */
struct rank_times {
    bool measured;  /* for long enough to be compared with the others */
    int64_t thread; /* the one that stands for the rank, and whose times these are */
    double time;    /* without pauses */
    double useful;  /* the program's, outside MPI */
    double in_mpi, suspended;
    double own;       /* instr's */
    double bypassed;  /* in MPI calls that went past instr */
    double open_call; /* in which it was cut off */

    double preempted;         /* ready to run, but without a CPU; NAN if unknown */
    double preempted_working; /* the part of that which is in `useful` */
    double blocked;
    const char *busier_program; /* its name, if the job's other programs have less to do */
    bool has_clocks;
    bool works_between_tests; /* see loops.h */
    int busy_threads;         /* of the whole rank; 1 without clocks */
};

struct job {
    profile *profile;
    const struct profile_run *run;
    const struct profile_code *code;
    struct rank_times *rank;
    int measured_ranks;
    double longest;   /* the greatest `time` */
    double run_time;  /* the same without suspensions */
    double rank_time; /* that, times the measured ranks: what costs are compared with */
    teams *teams;
};

/* Borrows the profile. */
struct job job_measure(profile *run);
void job_clear(struct job *job);

/* A rank that was paused while the others were measured did not have less to do. */
bool job_leaves_out(const struct profile_rank *rank, double run_time);

/* Whether so much of MPI went past instr that the time outside it is not known. */
bool job_bypassed_mpi(const struct job *job);

/* A cell as an amount: 0 for one that is negative or not known, and never absurdly large. */
static inline double amount_of(int64_t cell)
{
    return cell > 0 && cell_is_known(cell) ? fmin((double)cell, 0x1p60) : 0;
}

static inline double row_value(struct row row, const char *column)
{
    return cell_value(row_cell(row, column));
}

static inline double row_amount(struct row row, const char *column)
{
    return amount_of(row_cell(row, column));
}

static inline double clamp_share(double share)
{
    return share > 0 ? fmin(share, 1) : 0;
}

#endif
