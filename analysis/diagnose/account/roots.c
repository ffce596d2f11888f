/* Charges the waiting that has come upstream to the ranks, and the functions, that began it. */
#include "diagnose/account/excess.h"
#include "store/memory.h"

#include <stdlib.h>

/* A site whose waiting for work is less of all ranks' time is not worth reading samples for. */
static const double LEAST_SHARE = 0.001;

static const enum loss_kind kinds[] = {
    [LATE_ARRIVAL] = LOSS_LATE_ARRIVAL,   [LATE_SENDER] = LOSS_LATE_SENDER,
    [LATE_RECEIVER] = LOSS_LATE_RECEIVER, [LOCK_HELD] = LOSS_LOCK_CONTENTION,
    [TARGET_BUSY] = LOSS_LATE_RECEIVER,   [LATE_END] = LOSS_LOAD_IMBALANCE};

static struct cost cost_of(const struct account *self, const struct delay *delay, enum part part)
{
    const struct stratum *stratum = groups_at(&self->strata, (size_t)self->stratum_of[delay->call]);
    double share = delay->shares[part] * delay->amount / stratum->traced;
    return (struct cost){share * stratum->flow.whole, share * stratum->flow.in_windows};
}

static struct source *source_of(struct account *self, const struct delay *delay)
{
    int64_t site = delay->kind == LATE_END ? NONE : self->timeline.calls[delay->call].site;
    return groups_get(&self->sources, (int64_t[]){kinds[delay->kind], site,
                                                  rank_of_call(&self->timeline, delay->late)});
}

/* Notes for the replay what the late partner's segments have in excess. */
static void mark_excess(struct account *self, const struct delay *delay, int32_t source,
                        double cost)
{
    const struct timeline *timeline = &self->timeline;
    double parts[PART_COUNT], work = 0;
    double excess = delay->shares[PART_WORK] * (delay->until - timeline->calls[delay->call].start);
    for (int pass = 0; pass < 2; pass++)
        EACH_CALL_SINCE(index, timeline, delay->late, delay->since)
        {
            account_parts_of(timeline, index, delay->since, delay->until, parts);
            work += pass ? 0 : parts[PART_WORK];
            struct removal *removal = &self->removals[index];
            double share = pass ? parts[PART_WORK] / work : 0;
            if (cost * share > removal->cost)
                *removal = (struct removal){removal->work, (float)(cost * share), source};
            removal->work = (float)fmax(removal->work, excess * share);
        }
}

/* The late partner spent longer in MPI calls, without waiting. */
static void charge_transfer(struct account *self, const struct delay *delay)
{
    double parts[PART_COUNT], most = 0;
    int32_t site = NONE;
    EACH_CALL_SINCE(index, &self->timeline, delay->late, delay->since)
    {
        account_parts_of(&self->timeline, index, delay->since, delay->until, parts);
        site = parts[PART_TRANSFER] > most ? self->timeline.calls[index].site : site;
        most = fmax(most, parts[PART_TRANSFER]);
    }
    account_charge(self, account_site_kind(self, site), site,
                   rank_of_call(&self->timeline, delay->late),
                   cost_of(self, delay, PART_TRANSFER).whole);
}

static void charge_delay(struct account *self, const struct delay *delay)
{
    int rank = rank_of_call(&self->timeline, delay->late);
    account_charge(self, LOSS_PLACEMENT, NONE, rank, cost_of(self, delay, PART_PREEMPTED).whole);
    account_charge(self, LOSS_SUSPENDED, NONE, rank, cost_of(self, delay, PART_SUSPENDED).whole);
    if (delay->shares[PART_TRANSFER] > 0)
        charge_transfer(self, delay);
    if (delay->shares[PART_WORK] > 0) {
        struct source *source = source_of(self, delay);
        struct cost cost = cost_of(self, delay, PART_WORK);
        source->cost.whole += cost.whole;
        source->cost.in_windows += cost.in_windows;
        mark_excess(self, delay, (int32_t)groups_number(&self->sources, source), cost.whole);
    }
}

/* ---- Functions ---- */

/* `terms` is by source, class and sign. Where the late rank is steadily so, a rank's whole run can
 * stand in for segments without samples. */
static void add_segments(struct account *self, struct groups *terms, int64_t source, int32_t last,
                         double since, double until, double factor, bool is_steady)
{
    const struct timeline *timeline = &self->timeline;
    double parts[PART_COUNT];
    EACH_CALL_SINCE(index, timeline, last, since)
    {
        const struct call *call = &timeline->calls[index];
        account_parts_of(timeline, index, since, until, parts);
        if (!(parts[PART_WORK] > 0))
            continue;
        int32_t class = samples_class(self->samples, rank_of_call(timeline, index),
                                      keyset_key(&timeline->sites, (size_t)call->site)[1],
                                      call->start - segment_start(timeline, index));
        if (class == NONE && is_steady)
            class = samples_of_rank(self->samples, rank_of_call(timeline, index));
        struct term *term = groups_get(terms, (int64_t[]){source, class, factor > 0});
        *term = (struct term){(int32_t)source, class, term->time + factor * parts[PART_WORK]};
    }
}

static int compare_terms(const void *left, const void *right, void *sources)
{
    const struct term *a = left, *b = right;
    const int64_t *x = groups_key(sources, (size_t)a->source),
                  *y = groups_key(sources, (size_t)b->source);
    for (int i = 0; i < 3; i++)
        if (x[i] != y[i])
            return x[i] < y[i] ? -1 : 1;
    return a->class - b->class;
}

static bool are_at_one_site(const struct account *self, const struct term *a, const struct term *b)
{
    const int64_t *x = groups_key(&self->sources, (size_t)a->source),
                  *y = groups_key(&self->sources, (size_t)b->source);
    return x[0] == y[0] && x[1] == y[1];
}

static void charge_share(struct account *self, struct source *source, int place, union loss_key key,
                         double share)
{
    source->shares[place] = (float)share;
    source->entries[place] = account_add(
        self, key, (struct cost){share * source->cost.whole, share * source->cost.in_windows});
}

/* For the terms of one kind and site. Each rank gets the functions as far as it ran them in excess.
 */
static void charge_functions(struct account *self, const struct term *terms, size_t count)
{
    struct blamed_functions blamed = excess_find(self->samples, terms, count);
    struct groups known = GROUPS_OF(double[MOST_BLAMED], 1),
                  ranks = GROUPS_OF(double[MOST_BLAMED], 1);
    double sums[MOST_BLAMED] = {0}, total = 0;
    for (size_t i = 0; i < count; i++)
        excess_split(self->samples, &blamed, &terms[i], &known,
                     groups_get(&ranks, &(int64_t){terms[i].source}));
    for (size_t i = 0; i < groups_count(&ranks); i++) {
        total += ((struct source *)groups_at(&self->sources, (size_t)*groups_key(&ranks, i)))
                     ->cost.whole;
        for (int which = 0; which < blamed.count; which++)
            sums[which] += fmax(((double *)groups_at(&ranks, i))[which], 0);
    }
    for (size_t i = 0; i < groups_count(&ranks); i++) {
        struct source *source = groups_at(&self->sources, (size_t)*groups_key(&ranks, i));
        const int64_t *key = groups_key(&self->sources, (size_t)*groups_key(&ranks, i));
        double *shares = groups_at(&ranks, i), sum = 0;
        for (int which = 0; which < blamed.count; which++)
            sum += shares[which] =
                fmax(ratio_of(fmax(shares[which], 0) * blamed.shares[which] * total,
                              sums[which] * source->cost.whole),
                     0);
        /* Noise gives some ranks more than all of their cost, and others less. */
        double scale = sum > 1 || (blamed.is_whole && sum > 0.5) ? 1 / sum : 1;
        for (int which = 0; which < blamed.count; which++)
            charge_share(self, source, which,
                         (union loss_key){{key[0], key[1], blamed.functions[which], key[2]}},
                         scale * shares[which]);
        int64_t kind =
            blamed.is_spread && key[0] != LOSS_LOCK_CONTENTION ? LOSS_LOAD_IMBALANCE : key[0];
        charge_share(self, source, MOST_BLAMED, (union loss_key){{kind, key[1], NONE, key[2]}},
                     fmax(1 - scale * sum, 0));
    }
    groups_clear(&known);
    groups_clear(&ranks);
}

static struct groups find_terms(struct account *self)
{
    struct groups terms = GROUPS_OF(struct term, 3), sites = GROUPS_OF(double, 2);
    for (size_t i = 0; i < groups_count(&self->sources); i++)
        *(double *)groups_get(&sites, groups_key(&self->sources, i)) +=
            ((struct source *)groups_at(&self->sources, i))->cost.whole;
    for (const struct delay *delay = self->delays;
         delay && delay < self->delays + self->delay_count; delay++) {
        double cost = cost_of(self, delay, PART_WORK).whole;
        if (!(cost > 0))
            continue;
        int64_t source = (int64_t)groups_number(&self->sources, source_of(self, delay));
        const int64_t *key = groups_key(&self->sources, (size_t)source);
        if (*(double *)groups_get(&sites, key) < LEAST_SHARE * self->job->rank_time ||
            rank_list_has(&self->slow_ranks, (int)key[2]))
            continue;
        int waiting = rank_of_call(&self->timeline, delay->call);
        bool is_steady = self->job->rank[key[2]].useful - self->job->rank[waiting].useful >
                         self->leftovers[waiting].traced / 2;
        add_segments(self, &terms, source, delay->late, delay->since, delay->until,
                     cost / delay->excess_work, is_steady);
        add_segments(self, &terms, source, delay->call, delay->since,
                     self->timeline.calls[delay->call].start, -cost / delay->excess_work,
                     is_steady);
    }
    groups_clear(&sites);
    if (groups_count(&terms))
        qsort_r(terms.records, groups_count(&terms), sizeof(struct term), compare_terms,
                &self->sources);
    return terms;
}

void account_charge_roots(struct account *self)
{
    self->removals = memory_array(self->timeline.call_count, sizeof *self->removals);
    for (size_t i = 0; i < self->delay_count; i++)
        charge_delay(self, &self->delays[i]);

    struct groups found = find_terms(self);
    const struct term *terms = (const struct term *)found.records;
    bool *is_charged = memory_array(groups_count(&self->sources), sizeof *is_charged);
    for (size_t first = 0, end = 0; first < groups_count(&found); first = end) {
        for (; end < groups_count(&found) && are_at_one_site(self, &terms[first], &terms[end]);
             end++)
            is_charged[terms[end].source] = true;
        charge_functions(self, terms + first, end - first);
    }
    for (size_t i = 0; i < groups_count(&self->sources); i++) {
        const int64_t *key = groups_key(&self->sources, i);
        bool is_slow = rank_list_has(&self->slow_ranks, (int)key[2]);
        if (!is_charged[i])
            charge_share(
                self, groups_at(&self->sources, i), MOST_BLAMED,
                (union loss_key){{is_slow ? LOSS_SLOW_HOST : key[0], key[1], NONE, key[2]}}, 1);
    }
    free(is_charged);
    groups_clear(&found);
}
