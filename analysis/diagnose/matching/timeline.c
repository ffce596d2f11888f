#include "diagnose/matching/timeline.h"

#include "base/error.h"
#include "diagnose/matching/loading.h"
#include "schema/waits.h"
#include "store/memory.h"
#include "store/search.h"
#include "trace/find.h"

#include <stdlib.h>
#include <unistd.h>

/* Of calls and operations. Every report may need the account, so that has a fixed limit. */
enum { MOST_TRACED = 10000000, BYTES_OF_EACH = 128 };

static struct timeline empty_timeline(const struct job *job)
{
    struct timeline self = {job, {.width = 2}, .postings = GROUPS_OF(int32_t, 2)};
    /* Parts of these are passed round, even when they are empty. */
    self.operations = memory_array(0, sizeof *self.operations);
    self.arrivals = memory_array(0, sizeof *self.arrivals);
    return self;
}

/* Sets `is_traced`, or else `trace_problem`. */
static void load_traces(struct timeline *self)
{
    const struct profile_run *run = self->job->run;
    if (!profile_schema(self->job->profile, WAITS_TOTALS))
        self->trace_problem = "the waits plugin was off";
    else if (run->ranks_measured < run->ranks)
        self->trace_problem = "some ranks were not measured";
    else if (profile_schema(self->job->profile, TRACE_SITES)->lost > 0)
        self->trace_problem = "there was no room for all of the trace's call sites";
    for (int rank = 0; rank < run->ranks && !self->trace_problem; rank++)
        if (timeline_load_trace(self, rank, MOST_TRACED) == TRACE_IS_TOO_LONG)
            self->trace_problem = memory_format(
                "the traces have over %d million calls and operations", MOST_TRACED / 1000000);
    self->is_traced = !self->trace_problem;
}

static void match_and_align(struct timeline *self)
{
    self->recorded_calls = memory_array(self->call_count, sizeof *self->recorded_calls);
    for (size_t i = 0; i < self->call_count; i++)
        self->recorded_calls[i] = (struct recorded_call){self->calls[i].start, self->calls[i].end};
    timeline_match(self);
    timeline_align_clocks(self);
}

struct timeline timeline_create(const struct job *job)
{
    struct timeline self = empty_timeline(job);
    if (trace_was_taken(job->profile))
        load_traces(&self);
    if (!self.is_traced) {
        const char *problem = self.trace_problem;
        timeline_clear(&self);
        self = empty_timeline(job);
        self.trace_problem = problem;
        timeline_load_windows(&self, NULL);
    }
    match_and_align(&self);
    timeline_find_releases(&self);
    return self;
}

int timeline_create_for_export(const struct job *job, const int *ranks, size_t rank_count,
                               struct timeline *self)
{
    double memory = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    size_t most = (size_t)fmin(fmax(memory / 2 / BYTES_OF_EACH, MOST_TRACED), INT32_MAX / 2);
    *self = empty_timeline(job);
    self->is_for_export = true;
    bool was_taken = self->is_traced = trace_was_taken(job->profile);
    bool *lacks_trace = memory_array((size_t)job->run->ranks, sizeof *lacks_trace);
    for (const int *rank = ranks; rank < ranks + rank_count; rank++) {
        if (!job->run->rank[*rank].measured)
            continue;
        enum trace_outcome outcome =
            was_taken ? timeline_load_trace(self, *rank, most) : TRACE_IS_ABSENT;
        if (outcome == TRACE_IS_TOO_LONG) {
            free(lacks_trace);
            return instr_fail(INSTR_ENOMEM,
                              "the traces up to rank %d's need over half of this machine's memory; "
                              "choose fewer ranks with --rank, or trace less",
                              *rank);
        }
        lacks_trace[*rank] = outcome == TRACE_IS_ABSENT;
        self->is_traced &= outcome == TRACE_IS_WHOLE;
    }
    if (!self->is_traced)
        timeline_load_windows(self, lacks_trace);
    free(lacks_trace);
    match_and_align(self);
    return 0;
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
    free(self->recorded_calls);
    free(self->recorded_operations);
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
    return PARTITION_POINT(i, count, arrivals[i].time <= time);
}

int32_t timeline_call_after(const struct timeline *self, const struct thread *thread, double time)
{
    const struct call *calls = self->calls;
    return thread->first_call +
           PARTITION_POINT(i, thread->call_count, calls[thread->first_call + i].start <= time);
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
