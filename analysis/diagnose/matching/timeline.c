#include "diagnose/matching/timeline.h"

#include "store/memory.h"

#include <stdlib.h>

struct timeline timeline_create(const struct job *job)
{
    struct timeline self = {job, {.width = 2}, .postings = GROUPS_OF(int32_t, 2)};
    /* Parts of these are passed round, even when they are empty. */
    self.operations = memory_array(0, sizeof *self.operations);
    self.arrivals = memory_array(0, sizeof *self.arrivals);
    timeline_load(&self);
    timeline_match(&self);
    timeline_align_clocks(&self);
    timeline_find_releases(&self);
    return self;
}

void timeline_clear(struct timeline *self)
{
    keyset_clear(&self->sites);
    groups_clear(&self->postings);
    free(self->threads);
    free(self->calls);
    free(self->operations);
    free(self->collectives);
    free(self->members);
    free(self->arrivals);
}

const struct operation *timeline_counterpart(const struct timeline *self,
                                             const struct operation *operation, int rank)
{
    if (operation->partner == NONE)
        return NULL;
    if (!is_collective(operation))
        return operation->peer == rank ? &self->operations[operation->partner] : NULL;
    const int32_t *posting = groups_find(&self->postings, (int64_t[]){operation->partner, rank});
    return posting ? &self->operations[*posting] : NULL;
}

int32_t timeline_partner(const struct timeline *self, const struct operation *operation, int rank)
{
    const struct operation *counterpart = timeline_counterpart(self, operation, rank);
    return counterpart ? counterpart->call : NONE;
}

size_t arrivals_until(const struct arrival *arrivals, size_t count, double time)
{
    size_t low = 0;
    while (low < count) {
        size_t middle = (low + count) / 2;
        if (arrivals[middle].time <= time)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

static int compare_arrivals(const void *left, const void *right)
{
    const struct arrival *a = left, *b = right;
    return a->time != b->time ? (a->time > b->time) - (a->time < b->time) : a->call - b->call;
}

void arrivals_sort(struct arrival *arrivals, size_t count)
{
    if (count > 1)
        qsort(arrivals, count, sizeof *arrivals, compare_arrivals);
}
