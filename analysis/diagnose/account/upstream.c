/* Waiting that a rank only passes on goes to the waits that held that rank up. A chain may be
 * longer than any window, so the cost flows between strata, and not between single calls. */
#include "diagnose/account/account.h"
#include "store/memory.h"

#include <stdlib.h>

enum { MOST_SWEEPS = 2000 };
static const double NEGLIGIBLE = 1e-6; /* of all the waiting */

static const double ROOM_FOR_ERROR = 4;

struct edge {
    int32_t from, to; /* strata; `to` is NONE for a wait that was not traced */
    double share;
};

static void add_edge(struct groups *edges, int32_t from, int32_t to, double share)
{
    struct edge *edge = groups_get(edges, (int64_t[]){from, to});
    *edge = (struct edge){from, to, edge->share + share};
}

static void add_delay(const struct account *self, struct groups *edges, const struct delay *delay)
{
    const struct timeline *timeline = &self->timeline;
    const struct thread *thread = &timeline->threads[timeline->calls[delay->late].thread];
    int32_t from = self->stratum_of[delay->call];
    double share = delay->shares[PART_WAITING] * delay->amount /
                   ((struct stratum *)groups_at(&self->strata, (size_t)from))->traced;
    double parts[PART_COUNT], waiting = 0;
    for (int pass = 0; pass < 2; pass++)
        EACH_CALL_SINCE(index, timeline, delay->late, delay->since)
        {
            const struct call *call = &timeline->calls[index];
            account_parts_of(timeline, index, delay->since, delay->until, parts);
            if (pass == 0)
                waiting += parts[PART_WAITING];
            else if (parts[PART_WAITING] > 0)
                add_edge(edges, from,
                         account_stratum_for(self, thread->rank, thread->index, call->site,
                                             call->end - call->start, true),
                         share * parts[PART_WAITING] / waiting);
        }
}

static int compare_edges(const void *left, const void *right)
{
    const struct edge *a = left, *b = right;
    return a->from != b->from ? a->from - b->from : a->to - b->to;
}

static struct groups find_edges(const struct account *self)
{
    struct groups edges = GROUPS_OF(struct edge, 2);
    for (size_t i = 0; i < self->delay_count; i++)
        if (self->delays[i].shares[PART_WAITING] > 0)
            add_delay(self, &edges, &self->delays[i]);
    /* A stratum of all threads stands for its members. */
    for (size_t i = 0; i < groups_count(&self->strata); i++) {
        const int64_t *key = groups_key(&self->strata, i);
        const struct stratum *own = groups_at(&self->strata, i);
        const struct stratum *all =
            groups_find(&self->strata, (int64_t[]){NONE, NONE, key[2], key[3]});
        if (all != own && own->traced > 0)
            add_edge(&edges, (int32_t)groups_number(&self->strata, all), (int32_t)i,
                     own->traced / all->traced);
    }
    if (groups_count(&edges))
        qsort(edges.records, groups_count(&edges), sizeof(struct edge), compare_edges);
    return edges;
}

/* Pushes each stratum's cost along the edges, and returns what finds no end. `pending` then has
 * what has passed through each. Strata are in the order of the ranks, and sweeps go both ways, so a
 * chain takes a sweep or two. */
static double push(const struct groups *edges, const size_t *first_edge, const struct account *self,
                   double *pending)
{
    size_t count = groups_count(&self->strata);
    double *passed = memory_array(count, sizeof *passed), *room = memory_array(count, sizeof *room);
    double lost = 0, total = 0, traced = 0;
    for (size_t i = 0; i < count; i++) {
        total += pending[i];
        traced += *groups_key(&self->strata, i) == NONE
                      ? ((struct stratum *)groups_at(&self->strata, i))->traced
                      : 0;
    }
    /* A wait holds up each rank once at most. More than that has gone round in a circle, as among
     * ranks that work in turn, and would end at whatever noise there is. */
    for (size_t i = 0; i < count; i++)
        room[i] = ROOM_FOR_ERROR * self->job->measured_ranks *
                  fmax(pending[i],
                       ((struct stratum *)groups_at(&self->strata, i))->traced * total / traced);
    double left = total;
    for (int sweep = 0; sweep < MOST_SWEEPS && left > NEGLIGIBLE * total; sweep++) {
        for (size_t step = 0; step < count; step++) {
            size_t i = sweep % 2 ? count - 1 - step : step;
            double cost = fmin(pending[i], room[i] - passed[i]);
            lost += pending[i] - cost;
            passed[i] += cost;
            pending[i] = 0;
            for (size_t at = first_edge[i]; cost > 0 && at < first_edge[i + 1]; at++) {
                const struct edge *edge = groups_at(edges, at);
                *(edge->to == NONE ? &lost : &pending[edge->to]) += cost * edge->share;
            }
        }
        left = 0;
        for (size_t i = 0; i < count; i++)
            left += pending[i];
    }
    for (size_t i = 0; i < count; i++)
        pending[i] = passed[i];
    free(passed);
    free(room);
    return lost + left;
}

void account_pass_upstream(struct account *self)
{
    struct groups edges = find_edges(self);
    size_t count = groups_count(&self->strata),
           *first_edge = memory_array(count + 1, sizeof *first_edge);
    for (size_t i = 0, at = 0; i < count; first_edge[++i] = at)
        while (at < groups_count(&edges) &&
               ((struct edge *)groups_at(&edges, at))->from == (int32_t)i)
            at++;
    double *whole = memory_array(count, sizeof *whole),
           *in_windows = memory_array(count, sizeof *in_windows);
    for (size_t i = 0; i < count; i++) {
        const struct stratum *stratum = groups_at(&self->strata, i);
        const int64_t *key = groups_key(&self->strata, i);
        whole[i] = stratum->own;
        in_windows[i] =
            key[0] != NONE && key[1] == self->job->rank[key[0]].thread ? stratum->traced : 0;
    }
    account_charge(self, LOSS_UNEXPLAINED, NONE, NONE, push(&edges, first_edge, self, whole));
    push(&edges, first_edge, self, in_windows);
    for (size_t i = 0; i < count; i++)
        ((struct stratum *)groups_at(&self->strata, i))->flow =
            (struct cost){whole[i], in_windows[i]};
    free(whole);
    free(in_windows);
    free(first_edge);
    groups_clear(&edges);
}
