/* Finds the hosts on which every rank is slower than elsewhere. */
#include "diagnose/account/excess.h"
#include "store/memory.h"

#include <stdlib.h>

/* How much longer a slow host's ranks take than the typical rank. */
static const double SLOWER = 1.1;

struct host {
    int ranks, slow_ranks;
};

static int compare_doubles(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* The median time outside MPI, and the time beyond which a rank is slow: clear of the ordinary
 * spread, which is judged from the quicker half. */
static void find_norm(const struct job *job, double *median, double *limit)
{
    double *times = memory_array((size_t)job->run->ranks, sizeof *times);
    size_t count = 0;
    for (int rank = 0; rank < job->run->ranks; rank++)
        if (job->rank[rank].measured)
            times[count++] = job->rank[rank].useful;
    qsort(times, count, sizeof *times, compare_doubles);
    size_t middle = count ? (count - 1) / 2 : 0;
    *median = times[middle];
    *limit = fmax(SLOWER * *median, *median + 3 * (*median - times[middle / 2]));
    free(times);
}

static struct host *host_of(const struct job *job, struct groups *hosts, int rank)
{
    return groups_get(hosts, &(int64_t){string_id(job->run->rank[rank].host)});
}

static bool is_slow(const struct host *host)
{
    return 4 * host->slow_ranks > 3 * host->ranks;
}

/* Outside MPI, since polling retires instructions too. NAN if they were not counted. */
static double instructions_of(const struct job *job, int rank)
{
    struct profile_selection selection = {.column = "counter:instructions",
                                          .rank = rank,
                                          .thread = PROFILE_ALL,
                                          .where = PROFILE_OUTSIDE_MPI};
    struct profile_costs *costs = profile_costs(job->profile, &selection);
    if (!costs)
        return NAN;
    double total = cell_value(costs->total);
    profile_costs_destroy(costs);
    return total;
}

/* Whether a slow rank ran enough more instructions than a typical one to account for its time. */
static bool had_more_work(const struct job *job, int slow, double median)
{
    int typical = 0;
    while (job->rank[typical].useful != median)
        typical++;
    double work = ratio_of(instructions_of(job, slow), instructions_of(job, typical));
    return work - 1 > (ratio_of(job->rank[slow].useful, median) - 1) / 2;
}

/* Extra work would look the same, unless it follows the hosts' borders or slows all functions. */
static bool points_at_hosts(const struct account *self, const struct rank_list *ranks,
                            size_t slow_hosts, size_t slow_elsewhere)
{
    if (slow_elsewhere > ranks->count / 2 + (size_t)self->job->run->ranks / 50)
        return false;
    size_t count;
    struct term *terms = excess_of_runs(self->samples, ranks, &count);
    struct blamed_functions blamed = excess_find(self->samples, terms, count);
    free(terms);
    bool is_even = blamed.count > 1 || (!blamed.count && blamed.is_spread);
    return !blamed.is_distinct &&
           (ranks->count >= 4 * slow_hosts || (is_even && self->job->run->hosts > 2));
}

void account_find_slow_hosts(struct account *self)
{
    const struct job *job = self->job;
    if (job->run->hosts < 2 || !job->measured_ranks)
        return;
    double median, limit;
    find_norm(job, &median, &limit);
    struct groups hosts = GROUPS_OF(struct host, 1);
    for (int rank = 0; rank < job->run->ranks; rank++)
        if (job->rank[rank].measured) {
            struct host *host = host_of(job, &hosts, rank);
            host->ranks++;
            host->slow_ranks += job->rank[rank].useful > limit && !job->rank[rank].busier_program;
        }

    struct rank_list ranks = {0};
    size_t slow_elsewhere = 0;
    for (int rank = 0; rank < job->run->ranks; rank++) {
        if (!job->rank[rank].measured)
            continue;
        if (is_slow(host_of(job, &hosts, rank)))
            rank_list_add(&ranks, rank);
        else
            slow_elsewhere += job->rank[rank].useful > limit;
    }
    size_t count = 0;
    for (size_t i = 0; i < groups_count(&hosts); i++)
        count += is_slow(groups_at(&hosts, i));
    if (ranks.count && ranks.count < (size_t)job->measured_ranks &&
        points_at_hosts(self, &ranks, count, slow_elsewhere) &&
        !had_more_work(job, ranks.ranks[ranks.count / 2], median))
        self->slow_ranks = ranks;
    else
        rank_list_clear(&ranks);
    groups_clear(&hosts);
}
