/* Puts the hosts of windows on one clock. Nothing is received before it is sent, which bounds the
 * offset between two clocks; and a call that waited ended just after what it waited for, which
 * makes one bound tight. Clocks drift, so this is done twice: for each second in which windows
 * begin, and then for small errors in each slice of the run. */
#include "diagnose/matching/clocks.h"
#include "store/memory.h"

#include <stdlib.h>

enum { SLICES = 32 };
static const double MOST_DRIFT = 100e-6;
static const double EPOCH_NS = 1e9, JITTER_SHARE = 0.005;

/* What is known of the second clock's lead over the first. Index 0 is from the messages that the
 * second received, and 1 from the others. */
struct link {
    int32_t clocks[2];
    double least_delay[2];
    double evidence[2]; /* the time of the calls that ended about that soon after */
};

struct aligner {
    struct timeline *timeline;
    struct keyset clocks; /* host, epoch */
    int32_t *clock_of;    /* by call */
    struct groups links;
    bool knows_bounds, is_by_slice;
    int32_t *parent; /* by clock: a forest */
    double *lead;    /* over the parent */
};

/* NULL if both calls are on one clock. */
static struct link *tie(struct aligner *self, int32_t one, int32_t other)
{
    int32_t a = self->clock_of[one], b = self->clock_of[other];
    if (a == b)
        return NULL;
    struct link *link = groups_get(&self->links, (int64_t[]){a < b ? a : b, a < b ? b : a});
    if (link->clocks[0] == link->clocks[1])
        *link = (struct link){{a < b ? a : b, a < b ? b : a}, {INFINITY, INFINITY}};
    return link;
}

/* A bound is tight if long calls keep ending right at it. `is_likely` if the uncorrected clocks say
 * that this is what the receiver waited for. */
static void add_bound(struct aligner *self, int32_t sender, int32_t receiver, bool is_likely)
{
    struct link *link = tie(self, sender, receiver);
    if (!link)
        return;
    int way = self->clock_of[sender] > self->clock_of[receiver];
    const struct call *sent = &self->timeline->calls[sender],
                      *received = &self->timeline->calls[receiver];
    double delay = received->end - sent->start, length = received->end - received->start;
    link->least_delay[way] = fmin(link->least_delay[way], delay);
    if (self->knows_bounds &&
        delay - link->least_delay[way] <= CLOCKS_JITTER_NS + JITTER_SHARE * length)
        link->evidence[way] += is_likely ? length : length / 2;
}

/* The member that spent least time in it came last, by any clock. */
static int32_t last_member(const struct timeline *timeline, const struct collective *collective)
{
    int32_t last = NONE;
    double least = INFINITY;
    for (const struct arrival *member = timeline->members + collective->first;
         member < timeline->members + collective->first + collective->posted; member++) {
        const struct call *call = &timeline->calls[member->call];
        if (call->end - call->start < least) {
            least = call->end - call->start;
            last = member->call;
        }
    }
    return last;
}

int32_t *clocks_last_members(const struct timeline *timeline)
{
    int32_t *last = memory_array(timeline->collective_count, sizeof *last);
    for (size_t i = 0; i < timeline->collective_count; i++)
        last[i] = last_member(timeline, &timeline->collectives[i]);
    return last;
}

int32_t clocks_needed_call(const struct timeline *timeline, const struct operation *operation,
                           const int32_t *last)
{
    if (operation->partner == NONE || !(operation->flags & INSTR_RECORD_COMPLETES))
        return NONE;
    if (operation->operation == INSTR_OP_ALL_TO_ALL)
        return operation->flags & INSTR_RECORD_POSTS ? last[operation->partner] : NONE;
    bool is_needed = operation->operation == INSTR_OP_ONE_TO_ALL ||
                     operation->operation == INSTR_OP_RECEIVE ||
                     operation->operation == INSTR_OP_NOTIFIED;
    return is_needed ? timeline_partner(timeline, operation, operation->peer) : NONE;
}

static void add_call(struct aligner *self, int32_t index, const int32_t *last)
{
    const struct timeline *timeline = self->timeline;
    int32_t latest = NONE;
    EACH_OPERATION(operation, timeline, &timeline->calls[index])
    {
        int32_t needed = clocks_needed_call(timeline, operation, last);
        if (needed != NONE) {
            add_bound(self, needed, index, false);
            latest = latest == NONE || timeline->calls[needed].start > timeline->calls[latest].start
                         ? needed
                         : latest;
        }
        if (!is_collective(operation) || operation->partner == NONE ||
            last[operation->partner] == NONE)
            continue;
        /* Any collective at least ties the clocks of its members together. */
        if (operation->operation == INSTR_OP_ALL_TO_ALL && needed != NONE)
            add_bound(self, index, needed, false);
        else
            tie(self, index, last[operation->partner]);
    }
    if (latest != NONE)
        add_bound(self, latest, index, true);
}

static bool is_one_host(const struct aligner *self, const struct link *link)
{
    return *keyset_key(&self->clocks, link->clocks[0]) ==
           *keyset_key(&self->clocks, link->clocks[1]);
}

/* Long calls at both bounds, far apart, did not wait: they moved data. */
static bool is_in_conflict(const struct link *link)
{
    return link->least_delay[0] + link->least_delay[1] > 10 * CLOCKS_JITTER_NS &&
           fmin(link->evidence[0], link->evidence[1]) >
               fmax(link->evidence[0], link->evidence[1]) * 3 / 4;
}

static double lead_of(const struct aligner *self, const struct link *link)
{
    double most = link->least_delay[0], least = -link->least_delay[1];
    double margin =
        is_in_conflict(link) ? (most - least) / 2 : fmin((most - least) / 2, CLOCKS_LATENCY_NS);
    double lead = !link->evidence[0] && !link->evidence[1] ? fmin(fmax(0, least), most)
                  : link->evidence[0] >= link->evidence[1] ? most - margin
                                                           : least + margin;
    bool is_too_far = self->is_by_slice && fabs(lead) > MOST_DRIFT * self->timeline->job->longest;
    return is_one_host(self, link) || is_too_far ? 0 : lead;
}

/* One host's slices follow each other, and only what joins them to other hosts can show the drift.
 */
static double strength_of(const struct aligner *self, const struct link *link)
{
    if (is_one_host(self, link))
        return self->is_by_slice ? 1 : INFINITY;
    return is_in_conflict(link) ? 2 : fmax(link->evidence[0], link->evidence[1]);
}

static int compare_links(const void *left, const void *right, void *self)
{
    double x = strength_of(self, left), y = strength_of(self, right);
    return (x < y) - (x > y);
}

/* Leaves the clock's parent at the root of its tree. */
static int32_t root_of(struct aligner *self, int32_t clock)
{
    for (int32_t parent = self->parent[clock]; self->parent[parent] != parent;
         parent = self->parent[clock]) {
        self->lead[clock] += self->lead[parent];
        self->parent[clock] = self->parent[parent];
    }
    return self->parent[clock];
}

/* A spanning forest of the best links. */
static void solve(struct aligner *self)
{
    size_t count = groups_count(&self->links);
    if (count)
        qsort_r(self->links.records, count, sizeof(struct link), compare_links, self);
    for (size_t i = 0; i < self->clocks.count; i++)
        self->parent[i] = (int32_t)i;
    for (size_t i = 0; i < count; i++) {
        const struct link *link = groups_at(&self->links, i);
        int32_t first = root_of(self, link->clocks[0]), second = root_of(self, link->clocks[1]);
        if (first == second)
            continue;
        self->lead[second] =
            lead_of(self, link) + self->lead[link->clocks[0]] - self->lead[link->clocks[1]];
        self->parent[second] = first;
    }
}

static void align(struct timeline *timeline, bool is_by_slice)
{
    struct aligner self = {timeline,
                           {.width = 2},
                           memory_array(timeline->call_count, sizeof(int32_t)),
                           GROUPS_OF(struct link, 2),
                           .is_by_slice = is_by_slice};
    double slice = fmax(timeline->job->longest / SLICES, 1);
    for (int32_t i = 0, rank = NONE; i < (int32_t)timeline->call_count; i++) {
        const struct call *call = &timeline->calls[i];
        int64_t host = rank == rank_of_call(timeline, i)
                           ? *keyset_key(&self.clocks, (size_t)self.clock_of[i - 1])
                           : string_id(timeline->job->run->rank[rank_of_call(timeline, i)].host);
        double epoch =
            is_by_slice ? call->end / slice : timeline->calls[call->window].start / EPOCH_NS;
        rank = rank_of_call(timeline, i);
        self.clock_of[i] =
            (int32_t)keyset_add(&self.clocks, (int64_t[]){host, (int64_t)fmin(epoch, 0x1p62)});
    }
    int32_t *last = clocks_last_members(timeline);
    for (int pass = 0; pass < 2; pass++, self.knows_bounds = true)
        for (int32_t i = 0; i < (int32_t)timeline->call_count; i++)
            add_call(&self, i, last);
    self.parent = memory_array(self.clocks.count, sizeof *self.parent);
    self.lead = memory_array(self.clocks.count, sizeof *self.lead);
    solve(&self);
    for (size_t i = 0; i < timeline->call_count; i++) {
        struct call *call = &timeline->calls[i];
        root_of(&self, self.clock_of[i]);
        double lead = self.lead[self.clock_of[i]];
        call->release = call->start -= lead;
        call->end -= lead;
        EACH_OPERATION(operation, timeline, call)
        operation->posted -= lead;
    }
    free(last);
    free(self.clock_of);
    free(self.parent);
    free(self.lead);
    keyset_clear(&self.clocks);
    groups_clear(&self.links);
}

void timeline_align_clocks(struct timeline *self)
{
    bool has_trace = self->thread_count && self->threads->is_traced;
    if (has_trace && self->job->run->hosts > 1)
        clocks_fit_drift(self);
    for (int pass = 0; pass < 2 && !has_trace && self->job->run->hosts > 1; pass++)
        align(self, pass);
    if (self->is_traced || self->is_for_export)
        timeline_keep_causality(self);
    for (size_t i = 0; i < self->collective_count; i++) {
        const struct collective *collective = &self->collectives[i];
        struct arrival *members = self->members + collective->first;
        for (int32_t j = 0; j < collective->posted + collective->completed; j++)
            members[j].time = self->calls[members[j].call].start;
        arrivals_sort(members, (size_t)collective->posted);
        arrivals_sort(members + collective->posted, (size_t)collective->completed);
    }
}
