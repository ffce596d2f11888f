/* Scales the strata to each thread's exact totals, and charges the time in MPI that is not waiting.
 */
#include "diagnose/account/account.h"
#include "schema/mpi.h"
#include "schema/waits.h"
#include "store/derived.h"
#include "store/memory.h"

#include <string.h>

/* Where loops of tests are given up for more of their time, the program works between the tests. */
static const double MOST_IN_VAIN = 0.2;

struct sums {
    double wait, instances, time,
        polling; /* as DERIVED_WAIT_COLUMNS, once `unsplit` is off `time` */
    double unsplit, stalled;
};

struct scaler {
    struct account *account;
    struct groups
        loops; /* double[2]: the time of loops that succeeded and were given up, by site */
    struct groups by_site, by_length;
    struct groups given_up; /* struct sums of traced loops, by rank, thread, site and length */
    struct groups own;      /* one rank's, by thread and site */
    bool works_between_tests;
};

static void add_sums(struct sums *sums, struct sums more)
{
    sums->wait += more.wait;
    sums->instances += more.instances;
    sums->time += more.time;
    sums->polling += more.polling;
    sums->unsplit += more.unsplit;
    sums->stalled += more.stalled;
}

static void append(struct table *table, const int64_t *keys, size_t key_count, struct sums sums)
{
    int64_t cells[] = {cell_of_time(sums.wait), cell_of_time(sums.instances),
                       cell_of_time(sums.time - sums.unsplit), cell_of_time(sums.polling)};
    int64_t *row = memcpy(table_add_rows(table, 1), keys, key_count * sizeof *keys);
    memcpy(row + key_count, cells, sizeof cells);
}

static int32_t site_of(struct scaler *self, struct row row)
{
    return (int32_t)keyset_add(&self->account->timeline.sites,
                               (int64_t[]){row_cell(row, "function"), row_cell(row, "site")});
}

/* For the rank that is being scaled. */
static bool polls_in_vain(const struct scaler *self, int32_t site)
{
    if (self->works_between_tests && account_site_kind(self->account, site) == LOSS_POLLING)
        return true;
    const double *times = groups_find(&self->loops, &(int64_t){site});
    return times && times[1] > MOST_IN_VAIN * (times[0] + times[1]);
}

/* The waiting of the thread that stands for a rank is a loss, and goes to a stratum for its causes.
 */
static void add_cost(struct scaler *self, int rank, int64_t thread, int32_t site, double length,
                     double wait)
{
    struct account *account = self->account;
    int32_t stratum = account_stratum_for(account, rank, thread, site, length, true);
    if (stratum != NONE)
        ((struct stratum *)groups_at(&account->strata, (size_t)stratum))->own += wait;
    *(stratum == NONE ? &account->leftovers[rank].untraced : &account->leftovers[rank].traced) +=
        wait;
}

/* When the last partner that a matched call needed came, which may be before the call began. */
static double last_arrival(const struct timeline *timeline, const struct call *call)
{
    double last = call->release > call->start ? call->release : -INFINITY;
    if (call->arrival_count)
        last = fmax(last, timeline->arrivals[call->first_arrival + call->arrival_count - 1].time);
    const struct collective *collective =
        call->collective == NONE ? NULL : &timeline->collectives[call->collective];
    if (collective && collective->posted)
        last = fmax(last, timeline->members[collective->first + collective->posted - 1].time);
    return last;
}

/* A loop of tests that was given up, and then taken up again at the same site, waited for what
 * ended the last of them. */
static void split_given_up_loops(struct scaler *self)
{
    const struct timeline *timeline = &self->account->timeline;
    const struct call *ending = NULL;
    for (size_t i = timeline->call_count; i--;) {
        const struct call *call = &timeline->calls[i];
        if (!ending || call->operation_count || call->site != ending->site ||
            call->window != ending->window) {
            bool is_test = account_site_kind(self->account, call->site) == LOSS_POLLING;
            ending = call->is_matched && is_test ? call : NULL;
            continue;
        }
        const struct thread *thread = &timeline->threads[call->thread];
        double time = call->end - call->start;
        double wait = fmin(fmax(last_arrival(timeline, ending) - call->start, 0), time);
        int64_t key[] = {thread->rank, thread->index, call->site, ilogb(fmax(time, 1))};
        add_sums(groups_get(&self->given_up, key), (struct sums){wait, 1, time});
    }
}

/* What is known of the calls in a row of totals; it has no time if nothing is. In a trace, each
 * call speaks only for itself. */
static struct sums known_of(const struct scaler *self, int rank, struct row row, int32_t site)
{
    const struct account *account = self->account;
    double length = row_amount(row, "length");
    const int64_t key[] = {rank, row_cell(row, "thread"), site, ilogb(fmax(length, 1))};
    bool in_vain = row_cell(row, "in_vain");
    if (account->timeline.is_traced && in_vain) {
        const struct sums *loops = groups_find(&self->given_up, key);
        return loops ? *loops : (struct sums){0};
    }
    int32_t found = account_stratum_for(account, rank, key[1], site, length, false);
    if (found == NONE)
        return (struct sums){0};
    const struct stratum *stratum = groups_at(&account->strata, (size_t)found);
    const int64_t *its_key = groups_key(&account->strata, (size_t)found);
    bool is_own = its_key[0] == rank && its_key[3] == key[3] && !in_vain;
    if (account->timeline.is_traced && !is_own)
        return (struct sums){0};
    return (struct sums){stratum->wait, is_own ? stratum->calls : 0, stratum->time,
                         .stalled = stratum->stalled};
}

static void add_total(struct scaler *self, int rank, struct row row, double *tests)
{
    const struct account *account = self->account;
    const struct rank_times *times = &account->job->rank[rank];
    int64_t thread = row_cell(row, "thread");
    int32_t site = site_of(self, row);
    double time = row_amount(row, "time"), length = row_amount(row, "length");
    if (polls_in_vain(self, site))
        return;
    struct sums sums = {.polling = fmin(row_amount(row, "between"), time)};
    struct sums known = known_of(self, rank, row, site);
    sums.unsplit = time;
    if (known.time > 0) {
        double split = account->timeline.is_traced ? fmin(time, known.time) : time;
        sums.wait = split * known.wait / known.time;
        sums.stalled = split * known.stalled / known.time;
        sums.instances = known.instances;
        sums.unsplit -= split;
    }
    add_sums(groups_get(&self->own, (int64_t[]){thread, site}), sums);
    sums.time = time;
    add_sums(groups_get(&self->by_length, (int64_t[]){site, (int64_t)length}), sums);
    if (thread == times->thread && times->measured) {
        add_cost(self, rank, thread, site, length, sums.wait);
        *tests += row_amount(row, "tests");
    }
}

/* A loop's time is under its last test, but it may have tested at several sites. */
static void spread_loops(struct scaler *self, int64_t thread)
{
    struct sums loops = {0};
    for (int pass = 0; pass < 2; pass++)
        for (size_t i = 0; i < groups_count(&self->own); i++) {
            const int64_t *key = groups_key(&self->own, i);
            struct sums *sums = groups_at(&self->own, i);
            if (key[0] != thread ||
                account_site_kind(self->account, (int32_t)key[1]) != LOSS_POLLING ||
                polls_in_vain(self, (int32_t)key[1]))
                continue;
            double share = clamp_share(ratio_of(sums->time, loops.time));
            if (pass == 0)
                add_sums(&loops, *sums);
            else
                *sums =
                    (struct sums){share * loops.wait, sums->instances,       sums->time,
                                  sums->polling,      share * loops.unsplit, share * loops.stalled};
        }
}

static void charge_site(struct scaler *self, int rank, int32_t site, struct sums sums)
{
    struct account *account = self->account;
    enum loss_kind kind = account_site_kind(account, site);
    double unsplit = kind == LOSS_POLLING && polls_in_vain(self, site) ? 0 : sums.unsplit;
    account->leftovers[rank].unsplit += unsplit;
    *(double *)groups_get(&account->unsplit, &(int64_t){site}) += unsplit;
    account_charge(account, LOSS_PLACEMENT, NONE,
                   account->job->rank[rank].preempted >= sums.stalled ? rank : NONE, sums.stalled);
    account_charge(account, kind, site, rank, sums.time - sums.wait - unsplit - sums.stalled);
}

/* Fills `own`, and returns the part of the standing thread's calls that are fruitless tests. */
static double read_rank(struct scaler *self, int rank, const struct table *sites,
                        const struct table *totals)
{
    double tests = 0, calls = 0;
    EACH_ROW (row, totals)
        add_total(self, rank, row, &tests);
    for (size_t i = 0; i < groups_count(&self->own); i++) {
        struct sums *sums = groups_at(&self->own, i);
        sums->time = sites ? sums->polling : sums->wait + sums->stalled + sums->unsplit;
    }
    EACH_ROW (row, sites) {
        int32_t site = site_of(self, row);
        struct sums *sums = groups_get(&self->own, (int64_t[]){row_cell(row, "thread"), site});
        sums->time += row_amount(row, "time");
        if (!totals || polls_in_vain(self, site))
            sums->unsplit += row_amount(row, "time");
        calls += row_cell(row, "thread") == self->account->job->rank[rank].thread
                     ? row_amount(row, "calls")
                     : 0;
    }
    struct keyset polling_threads = {.width = 1};
    for (size_t i = 0; i < groups_count(&self->own); i++)
        if (((struct sums *)groups_at(&self->own, i))->polling > 0)
            keyset_add(&polling_threads, groups_key(&self->own, i));
    for (size_t i = 0; i < polling_threads.count; i++)
        spread_loops(self, *keyset_key(&polling_threads, i));
    keyset_clear(&polling_threads);
    return clamp_share(ratio_of(tests, calls));
}

static void scale_rank(struct scaler *self, int rank)
{
    struct account *account = self->account;
    struct rank_times *times = &account->job->rank[rank];
    struct table *sites = profile_rank_table(account->job->profile, TABLE_MPI_SITES, rank);
    struct table *totals = profile_rank_table(account->job->profile, WAITS_TOTALS, rank);
    self->works_between_tests = times->works_between_tests;
    double of_tests = read_rank(self, rank, sites, totals);
    struct sums all = {0}, standing = {0};
    for (size_t i = 0; i < groups_count(&self->own); i++) {
        const int64_t *key = groups_key(&self->own, i),
                      *site = keyset_key(&account->timeline.sites, (size_t)key[1]);
        struct sums sums = *(struct sums *)groups_at(&self->own, i);
        sums.time = fmax(sums.time, sums.wait + sums.unsplit);
        add_sums(&all, sums);
        if (totals) {
            add_sums(groups_get(&self->by_site, &key[1]), sums);
            append(account->by_rank_and_site, (int64_t[]){rank, site[0], site[1]}, 3, sums);
        }
        if (key[0] == times->thread && times->measured) {
            add_sums(&standing, sums);
            charge_site(self, rank, (int32_t)key[1], sums);
        }
    }
    /* Without the mpi plugin, short calls have no site. */
    double unlisted =
        times->measured ? fmax(times->in_mpi + standing.polling - standing.time, 0) : 0;
    account_charge(account, LOSS_TRANSFER, NONE, rank, totals ? unlisted : 0);
    account->leftovers[rank].unsplit += totals ? 0 : unlisted;
    all.time += sites ? 0 : unlisted;
    if (totals)
        append(account->by_rank, &(int64_t){rank}, 1, all);

    /* What instr took between the tests of a loop is in the loop's time. */
    double own = standing.polling > 0 ? times->own * of_tests : 0;
    double useful = fmax(times->useful + own - standing.polling, 0);
    times->preempted_working *= clamp_share(ratio_of(useful, times->useful));
    times->useful = useful;
    times->own -= own;
    account->leftovers[rank].polling = standing.polling;
    groups_clear(&self->own);
    table_destroy(sites);
    table_destroy(totals);
}

/* A rank that ends early waits for the last. */
static void scale_ends(struct scaler *self)
{
    struct account *account = self->account;
    const struct timeline *timeline = &account->timeline;
    for (int rank = 0; rank < account->job->run->ranks; rank++)
        if (account->job->rank[rank].measured)
            account->leftovers[rank].untraced +=
                account->job->longest - account->job->rank[rank].time;
    for (size_t i = 0; i < timeline->call_count; i++) {
        const struct call *call = &timeline->calls[i];
        int rank = rank_of_call(timeline, (int32_t)i);
        struct stratum *stratum = account->stratum_of[i] == NONE
                                      ? NULL
                                      : groups_at(&account->strata, (size_t)account->stratum_of[i]);
        if (!stratum || !stratum->traced || *keyset_key(&timeline->sites, (size_t)call->site) ||
            !account->job->rank[rank].measured)
            continue;
        double wait = fmin(call->release - call->start,
                           account->job->longest - account->job->rank[rank].time);
        stratum->own += wait;
        account->leftovers[rank].untraced -= wait;
        account->leftovers[rank].traced += wait;
    }
}

void account_scale_to_totals(struct account *account)
{
    const struct job *job = account->job;
    struct scaler self = {account,
                          GROUPS_OF(double[2], 1),
                          GROUPS_OF(struct sums, 1),
                          GROUPS_OF(struct sums, 2),
                          GROUPS_OF(struct sums, 4),
                          GROUPS_OF(struct sums, 2)};
    account->by_rank = DERIVED_CREATE(DERIVED_RANKS, "Waiting, by rank");
    account->by_site = DERIVED_CREATE(DERIVED_SITES, "Waiting, by call site");
    account->by_rank_and_site =
        DERIVED_CREATE(DERIVED_RANK_SITES, "Waiting, by rank and call site");
    account->by_length =
        DERIVED_CREATE(DERIVED_LENGTHS, "Waiting, by call site and length of call");
    EACH_ROW (row, profile_totals(job->profile, WAITS_TOTALS))
        if (row_cell(row, "tests") > 0)
            ((double *)groups_get(
                &self.loops, &(int64_t){site_of(&self, row)}))[row_cell(row, "in_vain") != 0] +=
                row_amount(row, "time");
    if (account->timeline.is_traced)
        split_given_up_loops(&self);
    for (int rank = 0; rank < job->run->ranks; rank++)
        if (job->run->rank[rank].measured)
            scale_rank(&self, rank);
    if (job->run->complete)
        scale_ends(&self);

    for (size_t i = 0; i < groups_count(&self.by_site); i++)
        append(account->by_site,
               keyset_key(&account->timeline.sites, (size_t)*groups_key(&self.by_site, i)), 2,
               *(struct sums *)groups_at(&self.by_site, i));
    for (size_t i = 0; i < groups_count(&self.by_length); i++) {
        const int64_t *key = groups_key(&self.by_length, i),
                      *site = keyset_key(&account->timeline.sites, (size_t)key[0]);
        append(account->by_length, (int64_t[]){site[0], site[1], key[1]}, 3,
               *(struct sums *)groups_at(&self.by_length, i));
    }
    table_sort(account->by_site, 2);
    table_sort(account->by_length, 3);
    groups_clear(&self.loops);
    groups_clear(&self.given_up);
    groups_clear(&self.by_site);
    groups_clear(&self.by_length);
}
