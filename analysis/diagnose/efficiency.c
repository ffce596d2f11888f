#include "diagnose/efficiency.h"

#include "present/units.h"
#include "store/memory.h"

#include <string.h>

/* A thread that wants a CPU for this part of the run competes for one. */
static const double BUSY_SHARE = 0.25;

static double measured_time(const struct profile_rank *rank)
{
    return fmax(cell_value(rank->wall) - fmax(cell_value(rank->paused), 0), 0);
}

/* The call that a thread was in when it was cut off is not yet part of its MPI time. */
static double open_call_time(const struct study *study, int rank)
{
    struct table *rows = profile_rank_table(study->profile, "mpi/open_calls", rank);
    int thread = table_column(rows, "thread"), function = table_column(rows, "function");
    double time = 0;
    for (size_t row = 0; row < table_rows(rows); row++)
        if (table_cell(rows, row, thread) == study->rank[rank].thread &&
            *table_text(rows, row, function))
            time = fmax(cell_value(table_cell(rows, row, table_column(rows, "duration"))), 0);
    table_destroy(rows);
    return time;
}

static int visit_threads(const struct table *rows, int rank, void *user)
{
    struct study *study = user;
    struct rank_times *times = &study->rank[rank];
    int thread = table_column(rows, "thread"), mpi_time = table_column(rows, "mpi_time");
    int64_t most = -1;
    for (size_t row = 0; row < table_rows(rows); row++)
        if (table_cell(rows, row, mpi_time) > most) {
            most = table_cell(rows, row, mpi_time);
            times->thread = table_cell(rows, row, thread);
        }

    const struct profile_rank *facts = &study->run->rank[rank];
    double time = measured_time(facts);
    if (most < 0 || !facts->measured || time <= 0)
        return 0;
    times->measured = true;
    times->useful = fmax(time - (double)most, 0);
    /* Ranks that were cut off flushed last at different moments, which is no imbalance. */
    if (strcmp(facts->state, "finished") != 0)
        times->useful =
            fmax(times->useful - open_call_time(study, rank), 0) * study->run_time / time;
    return 0;
}

static int visit_clocks(const struct table *rows, int rank, void *user)
{
    struct study *study = user;
    struct rank_times *times = &study->rank[rank];
    int thread = table_column(rows, "thread"), user_time = table_column(rows, "user_time");
    int kernel_time = table_column(rows, "kernel_time");
    int blocked_time = table_column(rows, "blocked_time");
    int preempted_time = table_column(rows, "preempted_time");
    int busy = 0;
    for (size_t row = 0; row < table_rows(rows); row++) {
        double kernel = fmax(cell_value(table_cell(rows, row, kernel_time)), 0);
        double preempted = cell_value(table_cell(rows, row, preempted_time));
        double wanted = cell_value(table_cell(rows, row, user_time)) + kernel + fmax(preempted, 0);
        busy += wanted >= BUSY_SHARE * study->run_time;
        if (table_cell(rows, row, thread) != times->thread)
            continue;
        times->blocked = kernel + fmax(cell_value(table_cell(rows, row, blocked_time)), 0);
        times->preempted = preempted;
    }
    times->busy_threads = busy > 1 ? busy : 1;
    return 0;
}

void measure_ranks(struct study *study)
{
    const struct profile_run *run = study->run;
    study->rank = memory_array((size_t)run->ranks, sizeof *study->rank);
    for (int rank = 0; rank < run->ranks; rank++) {
        study->rank[rank] = (struct rank_times){.preempted = NAN, .busy_threads = 1};
        if (run->rank[rank].measured)
            study->run_time = fmax(study->run_time, measured_time(&run->rank[rank]));
    }
    study->rank_time = study->run_time * run->ranks_measured;
    profile_each_rank(study->profile, "core/threads", visit_threads, study);
    profile_each_rank(study->profile, "sampler/clocks", visit_clocks, study);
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
