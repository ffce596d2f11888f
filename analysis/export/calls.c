#include "export/calls.h"

#include "schema/core.h"
#include "store/memory.h"
#include "store/search.h"
#include "trace/find.h"

#include <stdlib.h>

static void index_ranks(struct export_calls *self)
{
    const struct timeline *timeline = &self->timeline;
    for (int rank = 0; rank < self->job.run->ranks; rank++)
        self->ranks[rank].busiest = NONE;
    for (int32_t i = 0; i < (int32_t)timeline->thread_count; i++) {
        const struct thread *thread = &timeline->threads[i];
        struct export_rank *rank = &self->ranks[thread->rank];
        if (!rank->thread_count++)
            rank->first_thread = i;
        if (thread->call_count >
            (rank->busiest == NONE ? 0 : timeline->threads[rank->busiest].call_count))
            rank->busiest = i;
    }
}

/* Between the starts and ends of calls, which have been aligned, time runs evenly. */
static double aligned(const struct timeline *timeline, const struct thread *thread, double time)
{
    const struct recorded_call *recorded = timeline->recorded_calls + thread->first_call;
    const struct call *calls = timeline->calls + thread->first_call;
    int32_t begun = PARTITION_POINT(i, thread->call_count, recorded[i].start <= time);
    if (!begun)
        return time - recorded->start + calls->start;
    int32_t last = begun - 1;
    if (time < recorded[last].end)
        return calls[last].start + (time - recorded[last].start) *
                                       (calls[last].end - calls[last].start) /
                                       (recorded[last].end - recorded[last].start);
    double rate = begun == thread->call_count ? 1
                                              : (calls[begun].start - calls[last].end) /
                                                    (recorded[begun].start - recorded[last].end);
    return calls[last].end + (time - recorded[last].end) * rate;
}

static double timeline_time(const struct export_calls *self, int rank, int64_t index, int64_t time)
{
    const struct export_rank *own = &self->ranks[rank];
    const struct thread *threads = self->timeline.threads;
    int32_t thread = own->busiest;
    for (int32_t i = own->first_thread; i < own->first_thread + own->thread_count; i++)
        if (threads[i].index == index && threads[i].call_count)
            thread = i;
    double recorded = rank_origin(self->job.run, rank) + (double)time;
    return thread == NONE ? recorded : aligned(&self->timeline, &threads[thread], recorded);
}

int64_t export_rank_time(const struct export_calls *self, int rank, int64_t thread, int64_t time)
{
    return export_time(self, timeline_time(self, rank, thread, time));
}

static const char *describe(const struct timeline *timeline)
{
    static const char windows[] =
        "only the kept windows, with sizes rounded down to a power of two";
    size_t traced = 0;
    for (size_t i = 0; i < timeline->thread_count; i++)
        traced += timeline->threads[i].is_traced;
    if (timeline->is_traced)
        return "all, from the trace";
    if (!timeline->trace_problem)
        return timeline->call_count ? memory_format("%s; 'instr run --trace' records all", windows)
                                    : NULL;
    if (traced == timeline->thread_count)
        return memory_format("only some, as %s", timeline->trace_problem);
    return memory_format("only some, as %s; a rank without a trace has %s", timeline->trace_problem,
                         windows);
}

int export_calls_load(const struct export_request *request, struct export_calls *self)
{
    *self = (struct export_calls){job_measure(request->run)};
    self->ranks = memory_array((size_t)self->job.run->ranks, sizeof *self->ranks);
    int status = timeline_create_for_export(&self->job, request->ranks, request->rank_count,
                                            &self->timeline);
    if (status < 0)
        return status;
    index_ranks(self);
    self->zero = INFINITY;
    for (const int *rank = request->ranks; rank < request->ranks + request->rank_count; rank++)
        if (self->job.run->rank[*rank].measured)
            self->zero = fmin(self->zero, timeline_time(self, *rank, 0, 0));
    self->basis = describe(&self->timeline);
    if (self->basis && !self->timeline.is_traced)
        fprintf(stderr, "instr: of the MPI calls, this has %s\n", self->basis);
    return 0;
}

void export_calls_clear(struct export_calls *self)
{
    timeline_clear(&self->timeline);
    job_clear(&self->job);
    free(self->ranks);
}

const struct profile_frame *export_call_site(const struct export_calls *self,
                                             const struct call *call)
{
    return profile_site(self->job.profile,
                        keyset_key(&self->timeline.sites, (size_t)call->site)[1]);
}

struct table *export_regions(const struct export_calls *self, int rank)
{
    struct trace_file file;
    if (trace_find(self->job.profile, rank, &file) < 0)
        return profile_rank_table(self->job.profile, TABLE_CORE_REGION_EVENTS, rank);
    struct table *passes = trace_regions(&file);
    trace_close(&file);
    return passes;
}
