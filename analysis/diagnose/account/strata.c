/* The windows favour long calls, and each site has its own habits. So calls are grouped by thread,
 * site and length, and each group's matched calls speak for the rest of it. */
#include "diagnose/account/account.h"
#include "schema/waits.h"
#include "store/memory.h"

enum { LONGEST_BIN = 60 };

static int32_t find(const struct account *self, int64_t rank, int64_t thread, int32_t site, int bin,
                    bool for_causes)
{
    const struct stratum *stratum =
        groups_find(&self->strata, (int64_t[]){rank, thread, site, bin});
    return stratum && (for_causes ? stratum->traced : stratum->time) > 0
               ? (int32_t)groups_number(&self->strata, stratum)
               : NONE;
}

int32_t account_stratum_for(const struct account *self, int rank, int64_t thread, int32_t site,
                            double length, bool for_causes)
{
    /* Far longer calls have causes of their own, but waited much as the nearest did. */
    int bin = ilogb(fmax(length, 1)), reach = for_causes ? 1 : LONGEST_BIN;
    for (int distance = 0; distance <= reach; distance++)
        for (int step = 0; step < (distance ? 2 : 1); step++) {
            int near = step ? bin - distance : bin + distance;
            int32_t found = find(self, rank, thread, site, near, for_causes);
            if (found == NONE)
                found = find(self, NONE, NONE, site, near, for_causes);
            if (found != NONE)
                return found;
        }
    return NONE;
}

static int32_t add_call(struct account *self, int64_t rank, int64_t thread, const struct call *call)
{
    double length = call->end - call->start;
    struct stratum *stratum =
        groups_get(&self->strata, (int64_t[]){rank, thread, call->site, ilogb(length)});
    stratum->calls++;
    stratum->time += length;
    stratum->wait += call->release - call->start;
    stratum->stalled += call->stalled;
    return (int32_t)groups_number(&self->strata, stratum);
}

void account_form_strata(struct account *self)
{
    struct timeline *timeline = &self->timeline;
    self->stratum_of = memory_array(timeline->call_count, sizeof *self->stratum_of);
    for (size_t i = 0; i < timeline->call_count; i++) {
        const struct call *call = &timeline->calls[i];
        const struct thread *thread = &timeline->threads[call->thread];
        self->stratum_of[i] = NONE;
        if (!call->is_matched || call->end - call->start < WAITS_SHORTEST_NS)
            continue;
        self->stratum_of[i] = add_call(self, thread->rank, thread->index, call);
        add_call(self, NONE, NONE, call);
    }
    for (size_t i = 0; i < timeline->call_count; i++) {
        struct call *call = &timeline->calls[i];
        const struct thread *thread = &timeline->threads[call->thread];
        double length = call->end - call->start;
        if (self->stratum_of[i] != NONE)
            continue;
        int32_t like =
            length < WAITS_SHORTEST_NS
                ? NONE
                : account_stratum_for(self, thread->rank, thread->index, call->site, length, false);
        const struct stratum *stratum =
            like == NONE ? NULL : groups_at(&self->strata, (size_t)like);
        if (!call->is_matched)
            call->release = call->start + (stratum ? length * stratum->wait / stratum->time : 0);
        call->stalled = (float)fmin(call->stalled, call->end - call->release);
    }
}
