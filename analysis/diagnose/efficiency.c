#include "diagnose/efficiency.h"

#include "schema/core.h"
#include "store/derived.h"

/* Sums over the ranks that take part in a run or a region. Starts zeroed. */
struct usefulness {
    int ranks;
    double useful, most_useful, longest;
};

static void add_rank(struct usefulness *sums, double useful, double time)
{
    sums->ranks++;
    sums->useful += useful;
    sums->most_useful = fmax(sums->most_useful, useful);
    sums->longest = fmax(sums->longest, time);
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

static void append(struct table *table, int64_t path, struct usefulness sums)
{
    double mean = ratio_of(sums.useful, sums.ranks);
    table_append(table, (int64_t[]){path, cell_of_real(ratio_of(mean, sums.longest)),
                                    cell_of_real(ratio_of(mean, sums.most_useful)),
                                    cell_of_real(ratio_of(sums.most_useful, sums.longest))});
}

struct table *efficiencies_tabulate(const struct job *job)
{
    struct table *table = DERIVED_CREATE(DERIVED_EFFICIENCIES, "POP efficiencies");
    struct usefulness whole = {0};
    for (int rank = 0; rank < job->run->ranks; rank++)
        if (job->rank[rank].measured)
            add_rank(&whole, job->rank[rank].useful, job->run_time);
    /* One rank of several would be perfectly balanced with itself. */
    if ((whole.ranks < 2 && job->run->ranks > 1) || job_bypassed_mpi(job)) {
        append(table, 0, (struct usefulness){0});
        return table;
    }
    append(table, 0, whole);
    struct groups regions = GROUPS_OF(struct usefulness, 1);
    profile_each_rank(job->profile, TABLE_CORE_REGIONS, visit_regions, &regions);
    for (size_t i = 0; i < groups_count(&regions); i++)
        if (*groups_key(&regions, i))
            append(table, *groups_key(&regions, i), *(struct usefulness *)groups_at(&regions, i));
    groups_clear(&regions);
    table_sort(table, 1);
    return table;
}
