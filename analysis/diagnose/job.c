#include "diagnose/job.h"

#include "diagnose/libraries.h"
#include "schema/core.h"
#include "schema/mpi.h"
#include "schema/sampler.h"
#include "store/memory.h"

#include <stdlib.h>
#include <string.h>

/* A thread that wants a CPU for this part of the run competes for one. */
static const double BUSY_SHARE = 0.25;
/* A helper that spends this part of its life in MPI is there to wait, and loses nothing by it. */
static const double LISTENING_SHARE = 0.9;
static const double LEAST_MEASURED_SHARE = 0.05, NOTABLE_PREEMPTION = 0.02,
                    BYPASS_THAT_MATTERS = 0.05;

static const double BUSIER = 1.1;

static double measured_time(const struct profile_rank *rank)
{
    return fmax(cell_value(rank->wall) - fmax(cell_value(rank->paused), 0), 0);
}

/* The call that a thread was in when it was cut off is not yet part of its MPI time. */
static double open_call_time(const struct job *job, int rank)
{
    struct table *rows = profile_rank_table(job->profile, TABLE_MPI_OPEN_CALLS, rank);
    struct row call = row_where(rows, "thread", job->rank[rank].thread);
    double time = *row_text(call, "function") ? fmax(row_value(call, "duration"), 0) : 0;
    table_destroy(rows);
    return time;
}

static bool is_busy(const struct job *job, struct row clocks)
{
    double wanted = row_value(clocks, "user_time") + fmax(row_value(clocks, "kernel_time"), 0) +
                    fmax(row_value(clocks, "preempted_time"), 0);
    return wanted >= BUSY_SHARE * job->run_time;
}

/* Chooses the thread that spent most time in MPI, listeners aside, and returns that time. */
static double choose_thread(struct job *job, int rank, const struct table *threads,
                            const struct table *clocks)
{
    bool main_is_busy = is_busy(job, row_where(clocks, "thread", 0));
    double most = -1;
    EACH_ROW (row, threads) {
        int64_t thread = row_cell(row, "thread");
        double in_mpi = row_amount(row, "mpi_time");
        bool listens = thread != 0 && main_is_busy &&
                       in_mpi > LISTENING_SHARE * row_value(row, "time") &&
                       in_mpi > BUSY_SHARE * job->run_time;
        if (!listens && in_mpi > most) {
            most = in_mpi;
            job->rank[rank].thread = thread;
        }
    }
    return most;
}

static void read_clocks(const struct job *job, struct rank_times *times, const struct table *clocks)
{
    struct row own = row_where(clocks, "thread", times->thread);
    times->blocked = row_amount(own, "blocked_time");
    times->preempted = row_value(own, "preempted_time");
    times->has_clocks = table_rows(clocks) > 0;
    int busy = 0;
    EACH_ROW (row, clocks)
        busy += is_busy(job, row);
    times->busy_threads = busy > 1 ? busy : 1;
}

/* Samples tell where it was preempted, but are worth reading only if that was for long. */
static double sampled_share_outside_mpi(const struct job *job, int rank)
{
    const struct rank_times *times = &job->rank[rank];
    double share =
        clamp_share(ratio_of(times->useful - times->blocked, times->time - times->blocked));
    struct profile_selection selection = {NULL, "preempted_time", rank, (int)times->thread,
                                          PROFILE_OUTSIDE_MPI};
    struct profile_costs *outside = times->preempted > NOTABLE_PREEMPTION * times->time
                                        ? profile_costs(job->profile, &selection)
                                        : NULL;
    selection.where = PROFILE_INSIDE_MPI;
    struct profile_costs *inside = outside ? profile_costs(job->profile, &selection) : NULL;
    if (inside && amount_of(inside->total) + amount_of(outside->total) > times->preempted / 2)
        share = amount_of(outside->total) / (amount_of(outside->total) + amount_of(inside->total));
    profile_costs_destroy(outside);
    profile_costs_destroy(inside);
    return share;
}

/* A thread that was preempted while it waited leaves MPI as soon as it runs again, before its next
 * sample. So samples only place what was not measured on either side. */
static double preempted_working(const struct job *job, int rank, struct row thread,
                                double in_bypassed_calls)
{
    const struct rank_times *times = &job->rank[rank];
    double least = row_amount(thread, "preempted_between_calls");
    double most = times->preempted - row_amount(thread, "preempted_in_calls");
    if (!(most > 0))
        return 0;
    double sampled = times->preempted * sampled_share_outside_mpi(job, rank);
    double outside = fmin(fmax(sampled, least), most);
    return fmin(fmax(outside - in_bypassed_calls, 0), times->useful);
}

bool job_leaves_out(const struct profile_rank *rank, double run_time)
{
    return measured_time(rank) < LEAST_MEASURED_SHARE * run_time &&
           cell_value(rank->paused) > run_time / 2;
}

static int visit_threads(const struct table *threads, int rank, void *user)
{
    struct job *job = user;
    struct rank_times *times = &job->rank[rank];
    struct table *clocks = profile_rank_table(job->profile, TABLE_SAMPLER_CLOCKS, rank);
    double in_mpi = choose_thread(job, rank, threads, clocks);
    read_clocks(job, times, clocks);
    table_destroy(clocks);

    const struct profile_rank *facts = &job->run->rank[rank];
    double time = measured_time(facts);
    if (in_mpi < 0 || !facts->measured || time <= 0 || job_leaves_out(facts, job->run_time))
        return 0;
    times->measured = true;
    struct profile_foreign_time foreign =
        profile_foreign_time(job->profile, rank, (int)times->thread);
    times->time = time;
    times->in_mpi = fmin(in_mpi, time);
    times->own = amount_of(foreign.own);
    times->bypassed = amount_of(foreign.bypassed);
    times->useful = fmax(time - in_mpi - times->suspended - times->bypassed - times->own, 0);
    /* Ranks that were cut off flushed last at different moments, which is no imbalance. */
    if (strcmp(facts->state, "finished") != 0) {
        times->open_call = fmin(open_call_time(job, rank), times->useful);
        times->useful =
            (times->useful - times->open_call) * job->run_time / fmax(time - times->suspended, 1);
    }
    times->preempted_working =
        preempted_working(job, rank, row_where(threads, "thread", times->thread),
                          amount_of(foreign.bypassed_preempted));
    job->measured_ranks++;
    job->longest = fmax(job->longest, time);
    return 0;
}

static void find_busier_programs(struct job *job)
{
    const struct profile_programs *programs = profile_programs(job->profile);
    double *means = memory_array(programs->count, sizeof *means), least = INFINITY;
    for (size_t i = 0; i < programs->count; i++) {
        const struct profile_program *program = &programs->all[i];
        for (size_t j = 0; j < program->rank_count; j++)
            means[i] += job->rank[program->ranks[j]].useful / (double)program->rank_count;
        least = fmin(least, means[i]);
    }
    for (size_t i = 0; i < programs->count; i++)
        for (size_t j = 0; means[i] > BUSIER * least && j < programs->all[i].rank_count; j++)
            job->rank[programs->all[i].ranks[j]].busier_program = programs->all[i].name;
    free(means);
}

struct job job_measure(profile *run)
{
    struct job job = {run, profile_run(run), profile_code(run)};
    job.rank = memory_array((size_t)job.run->ranks, sizeof *job.rank);
    for (int rank = 0; rank < job.run->ranks; rank++)
        job.rank[rank] = (struct rank_times){.preempted = NAN, .busy_threads = 1};
    EACH_ROW (row, profile_table(run, TABLE_CORE_PROCESS))
        if ((uint64_t)row_cell(row, "rank") < (uint64_t)job.run->ranks)
            job.rank[row_cell(row, "rank")].suspended = row_amount(row, "suspended");
    for (int rank = 0; rank < job.run->ranks; rank++)
        if (job.run->rank[rank].measured)
            job.run_time =
                fmax(job.run_time, measured_time(&job.run->rank[rank]) - job.rank[rank].suspended);
    profile_each_rank(run, TABLE_CORE_THREADS, visit_threads, &job);
    find_busier_programs(&job);
    job.rank_time = job.run_time * job.measured_ranks;
    job.teams = teams_measure(run, is_users);
    return job;
}

void job_clear(struct job *job)
{
    free(job->rank);
    teams_destroy(job->teams);
}

bool job_bypassed_mpi(const struct job *job)
{
    double sum = 0;
    for (int rank = 0; rank < job->run->ranks; rank++)
        sum += job->rank[rank].bypassed;
    return sum > BYPASS_THAT_MATTERS * job->rank_time;
}
