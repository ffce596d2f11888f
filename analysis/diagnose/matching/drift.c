/* Puts the hosts of a trace on one clock. Each message bounds one clock's lead over another at its
 * moment, and a trace has such bounds all along. So the lead is the straight line that lies closest
 * under them (Moon, Skelly and Towsley), which gives both offset and drift. A clock's rate also
 * wanders, so what is left is fitted again in ever shorter slices. */
#include "diagnose/matching/clocks.h"
#include "store/memory.h"

#include <stdlib.h>

enum { SLICES = 8, MOST_SLICES = 512 };

/* Of the time between two readings. */
static const double MOST_DRIFT = 500e-6, MOST_WANDER = 1e-6;

struct line {
    double slope, at_zero;
};

/* With `way` 0, the second host received, and its lead is at most `delay`. With 1 it sent, and its
 * lag is. `time` is by its clock. */
struct bound {
    double time, delay;
    float length; /* of the call that received */
    int32_t slice, way, hosts[2];
};

struct link {
    int32_t hosts[2];
    struct line lead; /* the second's */
    double evidence;
};

struct fitter {
    struct timeline *timeline;
    int32_t *last;    /* by collective */
    int32_t *host_of; /* by rank */
    size_t host_count;
    int slices;
    double origin, width; /* of the slices */
    struct bound *bounds;
    size_t bound_count;
    struct line *leads; /* over the common clock, by slice and host */
};

static double value_at(struct line line, double time)
{
    return line.at_zero + line.slope * time;
}

/* The lead of one clock over a third, given that over a second, and the second's over the third. */
static struct line chain(struct line near, struct line far)
{
    return (struct line){near.slope + far.slope * (1 - near.slope),
                         near.at_zero + far.at_zero - far.slope * near.at_zero};
}

static struct line reverse(struct line lead)
{
    return (struct line){-lead.slope / (1 - lead.slope), -lead.at_zero / (1 - lead.slope)};
}

static int32_t slice_at(const struct fitter *self, double time)
{
    return (int32_t)fmin(fmax((time - self->origin) / self->width, 0), self->slices - 1);
}

/* ---- Bounds ---- */

static void add_bound(struct fitter *self, int32_t sender, int32_t receiver)
{
    const struct timeline *timeline = self->timeline;
    const struct call *sent = &timeline->calls[sender], *received = &timeline->calls[receiver];
    int32_t from = self->host_of[rank_of_call(timeline, sender)];
    int32_t to = self->host_of[rank_of_call(timeline, receiver)];
    if (from == to)
        return;
    bool way = from > to;
    double time = way ? sent->start : received->end;
    *APPEND(self->bounds, self->bound_count) =
        (struct bound){time,
                       received->end - sent->start,
                       (float)(received->end - received->start),
                       slice_at(self, time),
                       way,
                       {way ? to : from, way ? from : to}};
}

static int compare_links_of(const struct bound *a, const struct bound *b)
{
    return a->slice != b->slice         ? a->slice - b->slice
           : a->hosts[0] != b->hosts[0] ? a->hosts[0] - b->hosts[0]
                                        : a->hosts[1] - b->hosts[1];
}

static int compare_bounds(const void *left, const void *right)
{
    const struct bound *a = left, *b = right;
    int order = compare_links_of(a, b);
    return order              ? order
           : a->way != b->way ? a->way - b->way
                              : (a->time > b->time) - (a->time < b->time);
}

static void gather_bounds(struct fitter *self)
{
    const struct timeline *timeline = self->timeline;
    for (size_t i = 0; i < timeline->operation_count; i++) {
        const struct operation *operation = &timeline->operations[i];
        int32_t needed = clocks_needed_call(timeline, operation, self->last);
        /* Nobody waits for a broadcast of nothing. */
        if (needed == NONE || (operation->operation == INSTR_OP_ONE_TO_ALL && !operation->size))
            continue;
        add_bound(self, needed, operation->call);
        if (operation->operation == INSTR_OP_ALL_TO_ALL)
            add_bound(self, operation->call, needed);
    }
    if (self->bound_count)
        qsort(self->bounds, self->bound_count, sizeof *self->bounds, compare_bounds);
}

/* ---- Two hosts ---- */

struct envelope {
    struct line line;
    double least; /* delay */
    double evidence;
};

static bool turns_up(const struct bound *a, const struct bound *b, const struct bound *c)
{
    return (b->time - a->time) * (c->delay - a->delay) >
           (b->delay - a->delay) * (c->time - a->time);
}

/* That of the lower convex hull, at the mean time. 0 if no clock drifts so fast. */
static double slope_under(const struct bound *bounds, size_t count)
{
    size_t *hull = memory_array(count, sizeof *hull), size = 0, at = 1;
    double mean = 0, slope = 0;
    for (size_t i = 0; i < count; i++) {
        while (size > 1 && !turns_up(&bounds[hull[size - 2]], &bounds[hull[size - 1]], &bounds[i]))
            size--;
        hull[size++] = i;
        mean += bounds[i].time / (double)count;
    }
    while (at + 1 < size && bounds[hull[at]].time < mean)
        at++;
    if (at < size)
        slope = (bounds[hull[at]].delay - bounds[hull[at - 1]].delay) /
                (bounds[hull[at]].time - bounds[hull[at - 1]].time);
    free(hull);
    return fabs(slope) <= MOST_DRIFT ? slope : 0;
}

/* The line is tight if long calls keep ending right at it. Any line touches two. */
static struct envelope envelope_of(const struct bound *bounds, size_t count, double tolerance)
{
    struct envelope found = {{slope_under(bounds, count), INFINITY}, INFINITY};
    for (const struct bound *bound = bounds; bound < bounds + count; bound++) {
        found.line.at_zero =
            fmin(found.line.at_zero, bound->delay - found.line.slope * bound->time);
        found.least = fmin(found.least, bound->delay);
    }
    double longest[2] = {0, 0};
    for (const struct bound *bound = bounds; bound < bounds + count; bound++) {
        if (bound->delay - value_at(found.line, bound->time) > tolerance)
            continue;
        found.evidence += fmin(bound->length, longest[1]);
        longest[1] = fmax(longest[1], fmin(bound->length, longest[0]));
        longest[0] = fmax(longest[0], bound->length);
    }
    return found;
}

/* From one link's bounds. Without evidence, the clocks are trusted as far as they can be. */
static struct link fit_link(const struct fitter *self, const struct bound *bounds, size_t count)
{
    size_t forward = 0;
    while (forward < count && !bounds[forward].way)
        forward++;
    double tolerance = CLOCKS_JITTER_NS + MOST_WANDER / 4 * self->width;
    struct envelope most = envelope_of(bounds, forward, tolerance);
    struct envelope lag = envelope_of(bounds + forward, count - forward, tolerance);
    struct link link = {{bounds->hosts[0], bounds->hosts[1]},
                        {0, fmin(fmax(0, -lag.least), most.least)},
                        fmax(most.evidence, lag.evidence)};
    if (!link.evidence)
        return link;
    double middle = bounds[count / 2].time;
    double gap = value_at(most.line, middle) + value_at(lag.line, middle);
    double margin = fmin(fmax(gap / 2, 0), CLOCKS_LATENCY_NS);
    bool are_both_tight = fmin(most.evidence, lag.evidence) >
                          (gap > 2 * CLOCKS_JITTER_NS + 2 * tolerance ? link.evidence * 3 / 4 : 0);
    link.lead = are_both_tight ? (struct line){(most.line.slope - lag.line.slope) / 2,
                                               (most.line.at_zero - lag.line.at_zero) / 2}
                : most.evidence > lag.evidence
                    ? (struct line){most.line.slope, most.line.at_zero - margin}
                    : (struct line){-lag.line.slope, margin - lag.line.at_zero};
    return link;
}

/* The slices before have left only so much to mend. */
static bool is_credible(const struct fitter *self, const struct link *link, int32_t slice)
{
    double start = self->origin + slice * self->width;
    return self->slices == 1 ||
           (link->evidence && fmax(fabs(value_at(link->lead, start)),
                                   fabs(value_at(link->lead, start + self->width))) <
                                  2 * CLOCKS_JITTER_NS + MOST_WANDER * SLICES * self->width);
}

/* ---- All hosts ---- */

static int by_evidence(const void *left, const void *right)
{
    const struct link *a = left, *b = right;
    return (a->evidence < b->evidence) - (a->evidence > b->evidence);
}

/* Leaves the host's parent at the root of its tree, and its lead over that. */
static int32_t root_of(int32_t *parents, struct line *leads, int32_t host)
{
    for (int32_t parent = parents[host]; parents[parent] != parent; parent = parents[host]) {
        leads[host] = chain(leads[host], leads[parent]);
        parents[host] = parents[parent];
    }
    return parents[host];
}

/* A spanning forest of the best links. The first host of each tree keeps its clock. */
static void join_hosts(const struct fitter *self, struct link *links, size_t count,
                       struct line *leads)
{
    int32_t *parents = memory_array(self->host_count, sizeof *parents);
    for (int32_t host = 0; host < (int32_t)self->host_count; host++)
        parents[host] = host;
    if (count)
        qsort(links, count, sizeof *links, by_evidence);
    for (size_t i = 0; i < count; i++) {
        const int32_t *hosts = links[i].hosts;
        int32_t first = root_of(parents, leads, hosts[0]),
                second = root_of(parents, leads, hosts[1]);
        struct line lead = chain(chain(reverse(leads[hosts[1]]), links[i].lead), leads[hosts[0]]);
        if (first == second)
            continue;
        leads[first < second ? second : first] = first < second ? lead : reverse(lead);
        parents[first] = parents[second] = first < second ? first : second;
    }
    for (int32_t host = 0; host < (int32_t)self->host_count; host++)
        root_of(parents, leads, host);
    free(parents);
}

static void correct(const struct fitter *self, int32_t host, double *time)
{
    *time -= value_at(self->leads[(size_t)slice_at(self, *time) * self->host_count + host], *time);
}

static void correct_calls(const struct fitter *self)
{
    struct timeline *timeline = self->timeline;
    for (int32_t i = 0; i < (int32_t)timeline->call_count; i++) {
        struct call *call = &timeline->calls[i];
        int32_t host = self->host_of[rank_of_call(timeline, i)];
        correct(self, host, &call->start);
        correct(self, host, &call->end);
        call->end = fmax(call->end, call->release = call->start);
        EACH_OPERATION(operation, timeline, call)
        correct(self, host, &operation->posted);
    }
}

static void fit_slices(struct fitter self)
{
    self.leads = memory_array((size_t)self.slices * self.host_count, sizeof *self.leads);
    gather_bounds(&self);
    const struct bound *bounds = self.bounds;
    for (size_t first = 0, end = 0; first < self.bound_count;) {
        int32_t slice = bounds[first].slice;
        struct link *links = NULL;
        size_t count = 0;
        for (; first < self.bound_count && bounds[first].slice == slice; first = end) {
            while (end < self.bound_count && !compare_links_of(&bounds[first], &bounds[end]))
                end++;
            struct link link = fit_link(&self, bounds + first, end - first);
            if (is_credible(&self, &link, slice))
                *APPEND(links, count) = link;
        }
        join_hosts(&self, links, count, self.leads + (size_t)slice * self.host_count);
        free(links);
    }
    correct_calls(&self);
    free(self.bounds);
    free(self.leads);
}

void clocks_fit_drift(struct timeline *timeline)
{
    const struct profile_run *run = timeline->job->run;
    struct keyset hosts = {.width = 1};
    struct fitter self = {timeline, clocks_last_members(timeline),
                          memory_array((size_t)run->ranks, sizeof *self.host_of), .slices = 1,
                          .width = fmax(amount_of(run->wall), 1)};
    for (int rank = 0; rank < run->ranks; rank++)
        self.host_of[rank] =
            (int32_t)keyset_add(&hosts, &(int64_t){string_id(run->rank[rank].host)});
    self.host_count = hosts.count;
    fit_slices(self);
    self.origin = timeline->call_count ? timeline->calls->start : 0;
    while (MOST_WANDER * self.width > CLOCKS_JITTER_NS && self.slices < MOST_SLICES) {
        self.slices *= SLICES;
        self.width /= SLICES;
        fit_slices(self);
    }
    keyset_clear(&hosts);
    free(self.host_of);
    free(self.last);
}
