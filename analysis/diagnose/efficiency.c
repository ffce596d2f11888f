#include "diagnose/efficiency.h"

#include "diagnose/rows.h"
#include "present/units.h"
#include "store/memory.h"

#include <string.h>

/* A thread that wants a CPU for this part of the run competes for one. */
static const double BUSY_SHARE = 0.25;
/* A helper that spends this part of its life in MPI is there to wait, and loses nothing by it. */
static const double LISTENING_SHARE = 0.9;
static const double LEAST_MEASURED_SHARE = 0.05;

static double measured_time(const struct profile_rank *rank)
{
    return fmax(cell_value(rank->wall) - fmax(cell_value(rank->paused), 0), 0);
}

/* The call that a thread was in when it was cut off is not yet part of its MPI time. */
static double open_call_time(const struct study *study, int rank)
{
    struct table *rows = profile_rank_table(study->profile, "mpi/open_calls", rank);
    struct row call = row_where(rows, "thread", study->rank[rank].thread);
    double time = *row_text(call, "function") ? fmax(row_value(call, "duration"), 0) : 0;
    table_destroy(rows);
    return time;
}

static bool is_busy(const struct study *study, struct row clocks)
{
    double wanted = row_value(clocks, "user_time") + fmax(row_value(clocks, "kernel_time"), 0) +
                    fmax(row_value(clocks, "preempted_time"), 0);
    return wanted >= BUSY_SHARE * study->run_time;
}

/* Notes the rank's listeners, and returns the most that one of its other threads spent in MPI. */
static double choose_thread(struct study *study, int rank, const struct table *threads,
                            const struct table *clocks)
{
    bool main_is_busy = is_busy(study, row_where(clocks, "thread", 0));
    double most = -1;
    EACH_ROW (row, threads) {
        int64_t thread = row_cell(row, "thread");
        double in_mpi = row_value(row, "mpi_time");
        if (thread != 0 && main_is_busy && in_mpi > LISTENING_SHARE * row_value(row, "time") &&
            in_mpi > BUSY_SHARE * study->run_time) {
            keyset_add(&study->listeners, (int64_t[]){rank, thread});
        } else if (in_mpi > most) {
            most = in_mpi;
            study->rank[rank].thread = thread;
        }
    }
    return most;
}

static void read_clocks(const struct study *study, struct rank_times *times,
                        const struct table *clocks)
{
    struct row own = row_where(clocks, "thread", times->thread);
    times->blocked =
        fmax(row_value(own, "kernel_time"), 0) + fmax(row_value(own, "blocked_time"), 0);
    times->preempted = row_value(own, "preempted_time");
    times->has_clocks = table_rows(clocks) > 0;
    int busy = 0;
    EACH_ROW (row, clocks)
        busy += is_busy(study, row);
    times->busy_threads = busy > 1 ? busy : 1;
}

/* A rank that was paused while the others were measured did not have less to do. */
static bool was_left_out(const struct study *study, const struct profile_rank *rank)
{
    return measured_time(rank) < LEAST_MEASURED_SHARE * study->run_time &&
           cell_value(rank->paused) > study->run_time / 2;
}

static int visit_threads(const struct table *threads, int rank, void *user)
{
    struct study *study = user;
    struct rank_times *times = &study->rank[rank];
    struct table *clocks = profile_rank_table(study->profile, "sampler/clocks", rank);
    double in_mpi = choose_thread(study, rank, threads, clocks);
    read_clocks(study, times, clocks);
    table_destroy(clocks);

    const struct profile_rank *facts = &study->run->rank[rank];
    double time = measured_time(facts);
    if (in_mpi < 0 || !facts->measured || time <= 0 || was_left_out(study, facts))
        return 0;
    times->measured = true;
    struct profile_foreign_time foreign =
        profile_foreign_time(study->profile, rank, (int)times->thread);
    times->bypassed = (double)foreign.bypassed;
    times->useful =
        fmax(time - in_mpi - times->suspended - times->bypassed - (double)foreign.own, 0);
    /* Ranks that were cut off flushed last at different moments, which is no imbalance. */
    if (strcmp(facts->state, "finished") != 0)
        times->useful = fmax(times->useful - open_call_time(study, rank), 0) * study->run_time /
                        fmax(time - times->suspended, 1);
    return 0;
}

static void read_suspensions(struct study *study)
{
    EACH_ROW (row, profile_table(study->profile, "core/process")) {
        double suspended = fmax(row_value(row, "suspended"), 0);
        study->rank[row_cell(row, "rank")].suspended = suspended;
        study->most_suspended = fmax(study->most_suspended, suspended);
    }
}

void measure_ranks(struct study *study)
{
    const struct profile_run *run = study->run;
    study->rank = memory_array((size_t)run->ranks, sizeof *study->rank);
    for (int rank = 0; rank < run->ranks; rank++)
        study->rank[rank] = (struct rank_times){.preempted = NAN, .busy_threads = 1};
    read_suspensions(study);
    for (int rank = 0; rank < run->ranks; rank++)
        if (run->rank[rank].measured)
            study->run_time = fmax(study->run_time,
                                   measured_time(&run->rank[rank]) - study->rank[rank].suspended);
    study->rank_time = study->run_time * run->ranks_measured;
    profile_each_rank(study->profile, "core/threads", visit_threads, study);
}

static void add_rank(struct usefulness *sums, double useful, double time)
{
    sums->ranks++;
    sums->useful += useful;
    sums->most_useful = fmax(sums->most_useful, useful);
    sums->longest = fmax(sums->longest, time);
}

struct usefulness run_usefulness(const struct study *study)
{
    struct usefulness sums = {0};
    for (int rank = 0; rank < study->run->ranks; rank++)
        if (study->rank[rank].measured)
            add_rank(&sums, study->rank[rank].useful, study->run_time);
    return sums;
}

struct region_times {
    int64_t time, mpi_time;
};

/* Of the threads in a region, the one that spent most time in MPI stands for the rank. */
static int visit_regions(const struct table *rows, int rank, void *user)
{
    (void)rank;
    int path = table_column(rows, "path"), time = table_column(rows, "time");
    int mpi_time = table_column(rows, "mpi_time");
    struct groups own = GROUPS_OF(struct region_times, 1);
    for (size_t row = 0; row < table_rows(rows); row++) {
        int64_t key = table_cell(rows, row, path);
        struct region_times next = {table_cell(rows, row, time), table_cell(rows, row, mpi_time)};
        if (next.time <= 0 || next.mpi_time < 0)
            continue;
        struct region_times *kept = groups_get(&own, &key);
        if (next.mpi_time != kept->mpi_time ? next.mpi_time > kept->mpi_time
                                            : next.time > kept->time)
            *kept = next;
    }
    for (size_t i = 0; i < groups_count(&own); i++) {
        const struct region_times *kept = groups_at(&own, i);
        add_rank(groups_get(user, groups_key(&own, i)),
                 fmax((double)(kept->time - kept->mpi_time), 0), (double)kept->time);
    }
    groups_clear(&own);
    return 0;
}

struct groups region_usefulness(const struct study *study)
{
    struct groups regions = GROUPS_OF(struct usefulness, 1);
    profile_each_rank(study->profile, "core/regions", visit_regions, &regions);
    return regions;
}

struct efficiency efficiency_of(struct usefulness sums)
{
    double mean = ratio_of(sums.useful, sums.ranks);
    return (struct efficiency){
        .parallel = ratio_of(mean, sums.longest),
        .load_balance = ratio_of(mean, sums.most_useful),
        .communication = ratio_of(sums.most_useful, sums.longest),
    };
}
