/* The functions that a rank ran between its calls. */
#include "diagnose/account/samples.h"
#include "diagnose/libraries.h"
#include "diagnose/windows/private.h"
#include "schema/sampler.h"
#include "store/memory.h"

#include <stdlib.h>
#include <string.h>

/* Consecutive samples of one function are joined over a gap of this part of a sample. */
static const double JOINED_GAP = 0.5;

static uint32_t node_to_show(const struct profile_code *code, uint32_t leaf, const char *named)
{
    uint32_t own = 0;
    for (uint32_t node = leaf; node; node = code->nodes[node].parent) {
        const struct profile_function *function = &code->functions[code->nodes[node].function];
        if (named && strcmp(function->name, named) == 0)
            return node;
        if (!own && (is_users(code, function) || strcmp(function->name, MARKER_IDLE) == 0))
            own = node;
    }
    return own ? own : leaf;
}

struct sampled {
    const struct windows *windows;
    const struct window_thread *thread;
    const char *named;
    struct work *all;
    size_t count;
};

/* A sample stands for the time before it, as far as that is in its own segment. It is stamped by
 * its own host's clock. */
static void add_sample(struct sampled *self, double recorded, double weight, int64_t stack)
{
    const struct timeline *timeline = &self->windows->account.timeline;
    const struct recorded_call *calls = timeline->recorded_calls;
    int32_t next = self->thread->first;
    if (recorded > calls[self->thread->end - 1].start)
        return;
    while (calls[next].start < recorded)
        next++;
    double end = recorded + timeline->calls[next].start - calls[next].start;
    double start = fmax(end - weight, segment_start(timeline, next));
    const struct profile_code *code = timeline->job->code;
    if (start < end && (uint64_t)stack < code->stack_count)
        *APPEND(self->all, self->count) = (struct work){
            node_to_show(code, code->stacks[stack].node, self->named), start, end - start};
}

/* `event` is 0 for a log that has no such column. */
static void read_log(struct sampled *self, const char *name, int64_t event)
{
    const struct timeline *timeline = &self->windows->account.timeline;
    const struct thread *thread = &timeline->threads[self->thread->thread];
    double origin = rank_origin(timeline->job->run, thread->rank);
    struct table *log = profile_rank_table(timeline->job->profile, name, thread->rank);
    EACH_ROW (row, log)
        if (row_cell(row, "thread") == thread->index && (!event || row_cell(row, "event") == event))
            add_sample(self, origin + row_amount(row, "time"), row_amount(row, "weight"),
                       row_cell(row, "stack"));
    table_destroy(log);
}

static int by_start(const void *left, const void *right)
{
    const struct work *a = left, *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

struct work *windows_sampled_work(struct windows *self, const struct window_thread *thread,
                                  const char *named, size_t *count)
{
    struct sampled sampled = {self, thread, named};
    const char *event = profile_time_event(self->job.profile);
    if (event)
        read_log(&sampled, TABLE_SAMPLER_SAMPLES, string_id(event));
    read_log(&sampled, TABLE_SAMPLER_BLOCKED_SAMPLES, 0);
    if (sampled.count)
        qsort(sampled.all, sampled.count, sizeof *sampled.all, by_start);
    *count = 0;
    for (size_t i = 0; i < sampled.count; i++) {
        struct work next = sampled.all[i], *last = *count ? &sampled.all[*count - 1] : NULL;
        if (last && last->node == next.node &&
            next.start - (last->start + last->time) <= JOINED_GAP * next.time) {
            last->time = fmax(last->time, next.start + next.time - last->start);
            continue;
        }
        if (last)
            last->time = fmin(last->time, next.start - last->start);
        sampled.all[(*count)++] = next;
    }
    return sampled.all;
}

static int by_falling_time(const void *left, const void *right)
{
    const struct work *a = left, *b = right;
    return (a->time < b->time) - (a->time > b->time);
}

struct work *windows_late_work(struct windows *self, const struct delay *delay, const char *named,
                               size_t *count)
{
    const struct timeline *timeline = &self->account.timeline;
    const struct profile_code *code = self->job.code;
    struct samples *samples = self->account.samples;
    struct groups classes = GROUPS_OF(double, 1), leaves = GROUPS_OF(double, 1);
    struct groups functions = GROUPS_OF(struct work, 1);
    double parts[PART_COUNT];
    EACH_CALL_SINCE(index, timeline, delay->late, delay->since)
    {
        const struct call *call = &timeline->calls[index];
        account_parts_of(timeline, index, delay->since, delay->until, parts);
        int64_t class = samples_class(samples, rank_of_call(timeline, index),
                                      keyset_key(&timeline->sites, (size_t)call->site)[1],
                                      call->start - segment_start(timeline, index));
        if (class != NONE && parts[PART_WORK] > 0)
            *(double *)groups_get(&classes, &class) += parts[PART_WORK];
    }
    for (size_t i = 0; i < groups_count(&classes); i++)
        EACH_SAMPLE(sample, samples, *groups_key(&classes, i))
        {
            *(double *)groups_get(&leaves, &(int64_t){sample->node}) +=
                sample->share * *(double *)groups_at(&classes, i);
        }
    for (size_t i = 0; i < groups_count(&leaves); i++) {
        uint32_t node = node_to_show(code, (uint32_t)*groups_key(&leaves, i), named);
        struct work *work = groups_get(&functions, &(int64_t){code->nodes[node].function});
        *work = (struct work){node, NAN, work->time + *(double *)groups_at(&leaves, i)};
    }
    *count = groups_count(&functions);
    struct work *all = memory_array(*count, sizeof *all);
    for (size_t i = 0; i < *count; i++)
        all[i] = *(struct work *)groups_at(&functions, i);
    qsort(all, *count, sizeof *all, by_falling_time);
    groups_clear(&classes);
    groups_clear(&leaves);
    groups_clear(&functions);
    return all;
}
