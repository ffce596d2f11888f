/* Findings about hosts on which every rank is slower than elsewhere. */
#include "diagnose/excess.h"
#include "present/units.h"
#include "store/memory.h"

#include <stdlib.h>

enum { HOSTS_NAMED = 3 };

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
static void find_norm(const struct study *study, double *median, double *limit)
{
    double *times = memory_array((size_t)study->run->ranks, sizeof *times);
    size_t count = 0;
    for (int rank = 0; rank < study->run->ranks; rank++)
        if (study->rank[rank].measured)
            times[count++] = study->rank[rank].useful;
    qsort(times, count, sizeof *times, compare_doubles);
    size_t middle = count ? (count - 1) / 2 : 0;
    *median = times[middle];
    *limit = fmax(SLOWER * *median, *median + 3 * (*median - times[middle / 2]));
    free(times);
}

static struct host *host_of(const struct study *study, struct groups *hosts, int rank)
{
    return groups_get(hosts, &(int64_t){string_id(study->run->rank[rank].host)});
}

static bool is_slow(const struct host *host)
{
    return 4 * host->slow_ranks > 3 * host->ranks;
}

/* Returns how many are slow. */
static size_t name_slow_hosts(const struct groups *hosts, const char **names)
{
    size_t count = 0;
    *names = "";
    for (size_t i = 0; i < groups_count(hosts); i++)
        if (is_slow(groups_at(hosts, i)) && count++ < HOSTS_NAMED)
            *names = memory_format("%s%s%s", *names, count > 1 ? ", " : "",
                                   string_text(*groups_key(hosts, i)));
    if (count > HOSTS_NAMED)
        *names = memory_format("%s and %zu more", *names, count - HOSTS_NAMED);
    return count;
}

/* Outside MPI, since polling retires instructions too. NAN if they were not counted. */
static double instructions_of(const struct study *study, int rank)
{
    struct profile_selection selection = {.column = "counter:instructions",
                                          .rank = rank,
                                          .thread = PROFILE_ALL,
                                          .where = PROFILE_OUTSIDE_MPI};
    struct profile_costs *costs = profile_costs(study->profile, &selection);
    if (!costs)
        return NAN;
    double total = cell_value(costs->total);
    profile_costs_destroy(costs);
    return total;
}

/* Whether a slow rank ran enough more instructions than a typical one to account for its time. */
static bool had_more_work(const struct study *study, int slow, double median)
{
    int typical = 0;
    while (study->rank[typical].useful != median)
        typical++;
    double work = ratio_of(instructions_of(study, slow), instructions_of(study, typical));
    return work - 1 > (ratio_of(study->rank[slow].useful, median) - 1) / 2;
}

/* Extra work would look the same, unless it follows the hosts' borders or slows all functions. */
static bool points_at_hosts(const struct study *study, const struct rank_list *ranks,
                            size_t slow_hosts, size_t slow_elsewhere)
{
    if (slow_elsewhere > ranks->count / 2 + (size_t)study->run->ranks / 50)
        return false;
    struct culprit culprit = excess_over_run(study, ranks);
    if (culprit_is_distinct(&culprit))
        return false;
    return ranks->count >= 4 * slow_hosts || (culprit.even && study->run->hosts > 2);
}

static void add_finding(struct study *study, const struct rank_list *ranks, const char *names,
                        size_t count, double median)
{
    double slow = MEAN_TIME(study, ranks, useful);
    double cost = (slow - median) * (study->run->ranks_measured - (double)ranks->count);
    if (cost < 0.03 * study->rank_time)
        return;
    struct finding finding = {
        .kind = "slow_host",
        .text = memory_format("On host%s %s, %s spend%s %s outside MPI against %s elsewhere, which "
                              "costs the others %s. Unless that is extra work, check %s clock "
                              "speed, memory and other processes, or run without %s.",
                              plural((double)count), names, rank_list_text(ranks, false),
                              ranks->count == 1 ? "s" : "", time_text(slow), time_text(median),
                              time_text(cost), count == 1 ? "its" : "their",
                              count == 1 ? "it" : "them"),
        .cost_ns = cell_of_time(cost),
        .evidence = EVIDENCE_RANKS,
    };
    study_add_finding(study, finding, ranks, NULL);
}

void find_slow_hosts(struct study *study)
{
    if (study->run->hosts < 2 || study_has_finding(study, "deadlock"))
        return;
    double median, limit;
    find_norm(study, &median, &limit);
    struct groups hosts = GROUPS_OF(struct host, 1);
    for (int rank = 0; rank < study->run->ranks; rank++)
        if (study->rank[rank].measured) {
            struct host *host = host_of(study, &hosts, rank);
            host->ranks++;
            host->slow_ranks += study->rank[rank].useful > limit;
        }

    struct rank_list ranks = {0};
    size_t slow_elsewhere = 0;
    for (int rank = 0; rank < study->run->ranks; rank++) {
        if (!study->rank[rank].measured)
            continue;
        if (is_slow(host_of(study, &hosts, rank)))
            rank_list_add(&ranks, rank);
        else
            slow_elsewhere += study->rank[rank].useful > limit;
    }
    const char *names;
    size_t count = name_slow_hosts(&hosts, &names);
    if (ranks.count && points_at_hosts(study, &ranks, count, slow_elsewhere) &&
        !had_more_work(study, ranks.ranks[ranks.count / 2], median))
        add_finding(study, &ranks, names, count, median);
    rank_list_clear(&ranks);
    groups_clear(&hosts);
}
