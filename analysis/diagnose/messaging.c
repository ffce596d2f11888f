/* Findings about calls that are cheap one by one, and costly by their number. */
#include "diagnose/efficiency.h"
#include "diagnose/imbalance.h"
#include "diagnose/rows.h"
#include "present/units.h"
#include "store/memory.h"

#include <string.h>

enum { SMALL_BYTES = 1024, MANY_CALLS = 1000, POLLS_PER_MESSAGE = 10 };

/* Parts of all ranks' time. */
static const double POLLING_MATTERS = 0.05, LATENCY_MATTERS = 0.10;
/* A call that takes less has not waited for another rank's work. */
static const double SURE_LATENCY_NS = 5e3;

struct size_counts {
    double small, all;
};

/* The sites of one finding. */
struct suspects {
    struct keyset sites;
    double cost, calls;
    int64_t top[SITE_KEY_CELLS];
    double top_cost, top_calls, top_bytes;
    double most_of_a_rank;
    struct rank_list ranks;
};

/* A row of mpi/sites, over all ranks. */
struct site {
    int64_t key[SITE_KEY_CELLS];
    double calls, time, fastest, bytes, most_of_a_rank;
};

static bool read_site(const struct summary *sites, size_t row, struct site *site)
{
    if (!sites || row >= table_rows(sites->totals) || table_column(sites->totals, "time") < 0)
        return false;
    const struct table *rows = sites->totals;
    struct row totals = {rows, row};
    *site = (struct site){
        .key = {row_cell(totals, "function"), row_cell(totals, "site")},
        .calls = row_value(totals, "calls"),
        .time = row_value(totals, "time"),
        .fastest = row_value(totals, "min_time"),
        .bytes = fmax(row_value(totals, "bytes_sent"), row_value(totals, "bytes_received")),
        .most_of_a_rank = cell_value(summary_spread(sites, row, table_column(rows, "time"))->max),
    };
    return true;
}

static struct size_counts count_messages(const struct study *study)
{
    const struct summary *sizes = profile_summary(study->profile, "mpi/sizes");
    struct size_counts counts = {0};
    EACH_ROW (bin, sizes ? sizes->totals : NULL) {
        double messages = fmax(row_value(bin, "messages"), 0);
        counts.all += messages;
        counts.small += row_value(bin, "size") < SMALL_BYTES ? messages : 0;
    }
    return counts;
}

static void add_suspect(struct suspects *suspects, const struct site *site, double cost)
{
    keyset_add(&suspects->sites, site->key);
    suspects->cost += cost;
    suspects->calls += site->calls;
    suspects->most_of_a_rank = fmax(suspects->most_of_a_rank, site->most_of_a_rank);
    /* A wait may take the time, but the call that moves the data is the one to change. */
    double rank = site->bytes > 0 ? cost : cost / 1000;
    if (rank > suspects->top_cost) {
        memcpy(suspects->top, site->key, sizeof site->key);
        suspects->top_cost = rank;
        suspects->top_calls = site->calls;
        suspects->top_bytes = site->bytes;
    }
}

static int visit_sites(const struct table *rows, int rank, void *user)
{
    struct suspects *suspects = user;
    int function = table_column(rows, "function"), site = table_column(rows, "site");
    int time = table_column(rows, "time");
    double own = 0;
    for (size_t row = 0; row < table_rows(rows); row++) {
        int64_t key[] = {table_cell(rows, row, function), table_cell(rows, row, site)};
        if (keyset_find(&suspects->sites, key) >= 0)
            own += cell_value(table_cell(rows, row, time));
    }
    if (own >= suspects->most_of_a_rank / 10)
        rank_list_add(&suspects->ranks, rank);
    return 0;
}

static void add_finding(struct study *study, struct suspects *suspects, struct finding finding)
{
    uint32_t caller = profile_site(study->profile, suspects->top[1])->function;
    finding.function = caller ? study->code->functions[caller].name : NULL;
    finding.cost_ns = cell_of_time(suspects->cost);
    study_add_finding(study, finding, &suspects->ranks, suspects->top);
    rank_list_clear(&suspects->ranks);
}

static bool is_named(const struct site *site, const char *prefix)
{
    return strncmp(string_text(site->key[0]), prefix, strlen(prefix)) == 0;
}

static bool is_poll(const struct site *site)
{
    return is_named(site, "MPI_Test") || is_named(site, "MPI_Iprobe") ||
           is_named(site, "MPI_Improbe") || is_named(site, "MPI_Request_get_status") ||
           is_named(site, "MPI_Win_test") || is_named(site, "MPI_Parrived");
}

static bool awaits_partner(const struct site *site)
{
    return is_named(site, "MPI_Recv") || is_named(site, "MPI_Sendrecv") ||
           is_named(site, "MPI_Wait") || is_named(site, "MPI_Ssend") ||
           is_named(site, "MPI_Probe") || is_named(site, "MPI_Mprobe");
}

static void report_polling(struct study *study, struct suspects *polls)
{
    profile_each_rank(study->profile, "mpi/sites", visit_sites, polls);
    struct imbalance imbalance;
    const char *awaited = "";
    if (imbalance_measure(study, &imbalance)) {
        if (!rank_list_has(&polls->ranks, imbalance.busiest.ranks[0]))
            awaited = memory_format(" %s.", imbalance_text(&imbalance));
        rank_list_clear(&imbalance.busiest);
    }
    const char *text = memory_format(
        "%s poll%s %s times, mostly with %s and in vain, for %s: do useful work between polls, or "
        "block in MPI_Wait or MPI_Probe.%s",
        rank_list_text(&polls->ranks, true), polls->ranks.count == 1 ? "s" : "",
        units_count(polls->calls).text, site_text(study, polls->top), time_text(polls->cost),
        awaited);
    add_finding(study, polls,
                (struct finding){.kind = "polling", .text = text, .evidence = EVIDENCE_SITE});
}

void find_polling(struct study *study)
{
    const struct summary *sites = profile_summary(study->profile, "mpi/sites");
    struct suspects polls = {.sites = {.width = SITE_KEY_CELLS}};
    struct site site;
    for (size_t row = 0; read_site(sites, row, &site); row++)
        if (is_poll(&site) && site.calls >= MANY_CALLS && site.time > 0) {
            site.bytes = 1;
            add_suspect(&polls, &site, site.time);
        }
    if (polls.cost >= POLLING_MATTERS * study->rank_time && polls.cost > 0 &&
        polls.calls >= POLLS_PER_MESSAGE * count_messages(study).all)
        report_polling(study, &polls);
    keyset_clear(&polls.sites);
}

/* What a site's calls cost by their number alone: time beyond a few times the fastest call went on
 * waiting for a rank, which fewer messages would not cure. */
static double latency_cost(const struct study *study, const struct site *site, bool mostly_small,
                           double others_work)
{
    const struct site_times *times = groups_find(&study->sites, site->key);
    bool is_small = site->bytes > 0 ? site->bytes < SMALL_BYTES * site->calls
                                    : mostly_small && (is_named(site, "MPI_Wait") ||
                                                       (times && !role_is_collective(times->role)));
    if (!is_small || is_poll(site) || is_named(site, "MPI_File") || (times && times->explained) ||
        !(site->calls >= MANY_CALLS))
        return 0;
    double waiting = times && role_is_collective(times->role) ? times->waits.wait : 0;
    double latency = site->fastest;
    /* Where ranks take turns, even the fastest receive waits while the others compute. */
    if (latency > SURE_LATENCY_NS && awaits_partner(site)) {
        double calls_of_a_rank = site->calls * site->most_of_a_rank / site->time;
        latency = fmax(latency - others_work / calls_of_a_rank, 0);
    }
    return fmin(site->time - waiting, site->calls * (8 * latency + 500));
}

void find_small_messages(struct study *study)
{
    const struct summary *sites = profile_summary(study->profile, "mpi/sites");
    struct size_counts counts = count_messages(study);
    struct usefulness sums = run_usefulness(study);
    double others_work = sums.useful - ratio_of(sums.useful, sums.ranks);
    struct suspects small = {.sites = {.width = SITE_KEY_CELLS}};
    struct site site;
    for (size_t row = 0; read_site(sites, row, &site); row++) {
        double cost = latency_cost(study, &site, counts.small > 0.9 * counts.all, others_work);
        if (cost > 0)
            add_suspect(&small, &site, cost);
    }
    if (small.cost >= LATENCY_MATTERS * study->rank_time && small.cost > 0) {
        profile_each_rank(study->profile, "mpi/sites", visit_sites, &small);
        const char *text = memory_format(
            "Small messages take %s: %s alone is called %s times, for %s each on average. Their "
            "number is what costs, so gather them into fewer, larger ones.",
            time_text(small.cost), site_text(study, small.top), units_count(small.top_calls).text,
            units_bytes(round(small.top_bytes / small.top_calls)).text);
        add_finding(
            study, &small,
            (struct finding){.kind = "small_messages", .text = text, .evidence = EVIDENCE_SIZES});
    }
    keyset_clear(&small.sites);
}
