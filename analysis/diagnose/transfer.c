#include "diagnose/transfer.h"

#include "diagnose/matching.h"
#include "store/memory.h"

#include <math.h>
#include <stdlib.h>

enum {
    SIZE_BINS = 64,
    MOST_MATCHES = 1 << 19,
    /* How far, in doublings, one size's cost is taken to bound a larger one's, and how loosely. */
    BOUND_REACH = 8,
    BOUND_SLACK = 4,
};

struct estimate {
    const struct study *study;
    struct transfer *transfer;
    double fastest[ROLE_POST][SIZE_BINS]; /* point-to-point calls, on any rank */
};

static int bin_of(int64_t size)
{
    return size ? 64 - __builtin_clzll((uint64_t)size) : 0;
}

static int visit_totals(const struct table *rows, int rank, void *user)
{
    (void)rank;
    struct estimate *estimate = user;
    struct call_totals totals;
    for (struct reader reader = read_totals(rows); next_totals(&reader, &totals);) {
        struct class_cost *cost = groups_get(&estimate->transfer->classes, totals.class.key);
        cost->calls += (double)totals.calls;
        cost->time += (double)totals.time;
        if (totals.class.role < ROLE_POST) {
            double *fastest = &estimate->fastest[totals.class.role][bin_of(totals.class.size)];
            *fastest = fmin(*fastest, (double)totals.fastest);
        }
    }
    return 0;
}

static int visit_parts(const struct table *rows, int rank, void *user)
{
    (void)rank;
    struct estimate *estimate = user;
    struct transfer *transfer = estimate->transfer;
    struct part part;
    for (struct reader reader = read_parts(rows); next_part(&reader, &part);) {
        const struct match *match = match_of(estimate->study, &transfer->matches, &part);
        struct class_cost *cost = groups_find(&transfer->classes, part.class.key);
        if (!match || !cost)
            continue;
        double wait = match_wait(match, &part);
        cost->instances++;
        struct kept_sums *kept = match->rarity ? &cost->drawn : &cost->certain;
        kept->time += ldexp((double)part.duration, match->rarity);
        kept->transfer += ldexp((double)part.duration - wait, match->rarity);
        int culprit = match_blames_source(match, &part) ? match->source : match->busiest;
        transfer->blame[culprit] += ldexp(wait, match->rarity);
    }
    return 0;
}

/* A wait can find its transfer already done by a blocking send, so it counts only without those. */
static double fastest_of_size(const struct estimate *estimate, int bin)
{
    double send = estimate->fastest[ROLE_SEND][bin];
    return fmin(estimate->fastest[ROLE_RECEIVE][bin],
                isinf(send) ? estimate->fastest[ROLE_WAIT][bin] : send);
}

/* Every call of one size may have waited, so other sizes set bounds. Size 0 includes probes, which
 * say nothing about moving data. */
static double message_cost(const struct estimate *estimate, int bin)
{
    double cost = INFINITY;
    for (int other = bin; other < SIZE_BINS; other++)
        cost = fmin(cost, fastest_of_size(estimate, other));
    for (int other = bin - 1; other > 0 && other >= bin - BOUND_REACH; other--)
        cost = fmin(cost, BOUND_SLACK * ldexp(fastest_of_size(estimate, other), bin - other));
    return cost;
}

/* Only the time that no certain instance covers needs an estimate. */
static double collective_cost(const struct class_cost *cost)
{
    const struct kept_sums *model = cost->drawn.time > 0 ? &cost->drawn : &cost->certain;
    double share = model->time > 0 ? model->transfer / model->time : 1;
    return (cost->certain.transfer + share * fmax(cost->time - cost->certain.time, 0)) /
           cost->calls;
}

static void settle_costs(struct estimate *estimate)
{
    const struct groups *classes = &estimate->transfer->classes;
    for (size_t i = 0; i < groups_count(classes); i++) {
        const union call_class *class = (const union call_class *)groups_key(classes, i);
        struct class_cost *cost = groups_at(classes, i);
        cost->per_call = NAN;
        if (class->role < ROLE_POST && estimate->study->run->ranks_measured > 1) {
            cost->per_call = message_cost(estimate, bin_of(class->size));
            cost->instances = cell_of_time(cost->calls);
        } else if (cost->instances) {
            cost->per_call = collective_cost(cost);
        }
    }
}

struct transfer *transfer_estimate(const struct study *study)
{
    struct transfer *transfer = memory_array(1, sizeof *transfer);
    transfer->classes = GROUPS_OF(struct class_cost, CLASS_KEY_CELLS);
    transfer->matches = match_collectives(study, MOST_MATCHES);
    transfer->blame = memory_array((size_t)study->run->ranks, sizeof(double));

    struct estimate estimate = {.study = study, .transfer = transfer};
    for (int role = 0; role < ROLE_POST; role++)
        for (int bin = 0; bin < SIZE_BINS; bin++)
            estimate.fastest[role][bin] = INFINITY;
    profile_each_rank(study->profile, "waits/calls", visit_totals, &estimate);
    profile_each_rank(study->profile, "waits/collectives", visit_parts, &estimate);
    settle_costs(&estimate);
    return transfer;
}

void transfer_destroy(struct transfer *transfer)
{
    groups_clear(&transfer->classes);
    groups_clear(&transfer->matches);
    free(transfer->blame);
    free(transfer);
}

struct waiting transfer_waiting(const struct groups *classes, const struct call_totals *totals)
{
    const struct class_cost *cost = groups_find(classes, totals->class.key);
    if (!cost || !(cost->per_call >= 0) || !(cost->calls >= (double)totals->calls))
        return WAITING_NOT_MEASURED;
    double calls = (double)totals->calls;
    return (struct waiting){
        .ns = cell_of_time((double)totals->time - calls * cost->per_call),
        .instances = cell_of_time(ceil((double)cost->instances * calls / cost->calls)),
        .examined = totals->time,
    };
}

struct split {
    const struct transfer *transfer;
    struct study *study;
    struct groups own; /* a double for each site: the waiting of the rank in hand */
};

static void add_waiting(struct wait_sums *sums, struct waiting waiting)
{
    sums->wait += (double)waiting.ns;
    sums->instances += (double)waiting.instances;
    sums->time += (double)waiting.examined;
}

static int visit_waiting(const struct table *rows, int rank, void *user)
{
    struct split *split = user;
    struct study *study = split->study;
    struct call_totals totals;
    for (struct reader reader = read_totals(rows); next_totals(&reader, &totals);) {
        struct waiting waiting = transfer_waiting(&split->transfer->classes, &totals);
        if (!waiting.instances)
            continue;
        struct site_times *site = groups_get(&study->sites, totals.class.key);
        add_waiting(&site->waits, waiting);
        add_waiting(&study->rank[rank].waits, waiting);

        bool listens = keyset_find(&study->listeners, (int64_t[]){rank, totals.thread}) >= 0;
        double *own = groups_get(&split->own, totals.class.key);
        double lost = listens ? 0 : (double)waiting.ns;
        site->lost += lost;
        *own += lost;
        if (*own >= site->worst_lost) {
            site->worst_lost = *own;
            site->role = totals.class.role;
        }
    }
    groups_clear(&split->own);
    return 0;
}

void transfer_split(const struct transfer *transfer, struct study *study)
{
    struct split split = {transfer, study, GROUPS_OF(double, SITE_KEY_CELLS)};
    profile_each_rank(study->profile, "waits/calls", visit_waiting, &split);
}
