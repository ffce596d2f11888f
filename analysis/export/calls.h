/* What the exports of a run in time share: the ranks' MPI calls and regions, on one clock. */
#ifndef INSTR_EXPORT_CALLS_H
#define INSTR_EXPORT_CALLS_H

#include "diagnose/matching/timeline.h"
#include "export/export.h"

struct export_calls {
    struct job job;
    struct timeline timeline;
    struct export_rank {
        int32_t first_thread, thread_count; /* in the timeline */
        int32_t busiest;                    /* or NONE */
    } * ranks;
    double zero;       /* on the timeline's clock */
    const char *basis; /* says what the calls are from; NULL for a run that has none */
};

/* Returns 0 or an instr_error. Clear it either way. */
int export_calls_load(const struct export_request *request, struct export_calls *self);
void export_calls_clear(struct export_calls *self);

/* Nanoseconds in the export, for a time in the timeline. */
static inline int64_t export_time(const struct export_calls *self, double time)
{
    return time > self->zero ? (int64_t)fmin(time - self->zero + 0.5, 0x1p62) : 0;
}

/* The same for a time since a rank's start. It keeps its place among that thread's calls. */
int64_t export_rank_time(const struct export_calls *self, int rank, int64_t thread, int64_t time);

/* "" for the rows that mark a start or an end. */
static inline const char *export_call_name(const struct export_calls *self, const struct call *call)
{
    return string_text(keyset_key(&self->timeline.sites, (size_t)call->site)[0]);
}

const struct profile_frame *export_call_site(const struct export_calls *self,
                                             const struct call *call);

/* A rank's passes through regions, as core/region_events has them: from its trace, or else those
 * that were logged. NULL if there are none. */
struct table *export_regions(const struct export_calls *self, int rank);

#endif
