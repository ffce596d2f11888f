/* Corrects what is left after the clocks are aligned: a call that seems to end before what it
 * needed began is made to end just after that. Its thread's later calls move with it, and catch up
 * slowly (the forward part of Rabenseifner's controlled logical clock). */
#include "diagnose/matching/timeline.h"
#include "store/memory.h"

#include <stdlib.h>

static const double LEAST_LATENCY_NS = 10, CATCH_UP_SHARE = 0.01;

/* Beyond this, the clocks are not to blame: the collective did not hold its members together, as
 * one without data need not, or two messages on one host were mixed up. */
static const double TOLERANCE_NS = 20e3;

struct progress {
    int32_t next;      /* the call whose start is settled, but not its end */
    int32_t operation; /* how many of its operations are */
    int32_t target;    /* the call that it must get to */
    double shift, earliest_end;
    bool is_stacked;
};

struct arrived {
    int32_t settled; /* members */
    double last_start, last_settled_start;
};

struct corrector {
    struct timeline *timeline;
    struct progress *threads;
    struct arrived *collectives;
};

/* A thread that is waiting for this one cannot be waited for. */
static bool must_wait_for(const struct corrector *self, int32_t call)
{
    const struct progress *thread = &self->threads[self->timeline->calls[call].thread];
    return call > thread->next && !thread->is_stacked;
}

static bool is_incoming(const struct operation *operation)
{
    return operation->partner != NONE &&
           (operation->operation == INSTR_OP_RECEIVE || operation->operation == INSTR_OP_NOTIFIED ||
            (operation->operation == INSTR_OP_PROBE && operation->tag != INSTR_MPI_OPENING_TAG));
}

/* Hosts' names are pooled. */
static const char *host_of(const struct timeline *timeline, int32_t call)
{
    return timeline->job->run->rank[rank_of_call(timeline, call)].host;
}

static int32_t await_members(struct corrector *self, const struct operation *operation,
                             struct progress *thread)
{
    const struct timeline *timeline = self->timeline;
    const struct collective *collective = &timeline->collectives[operation->partner];
    struct arrived *arrived = &self->collectives[operation->partner];
    if (arrived->last_start > timeline->calls[operation->call].end + TOLERANCE_NS)
        return NONE;
    for (; arrived->settled < collective->posted; arrived->settled++) {
        int32_t member = timeline->members[collective->first + arrived->settled].call;
        if (must_wait_for(self, member))
            return member;
        arrived->last_settled_start =
            fmax(arrived->last_settled_start, timeline->calls[member].start);
    }
    thread->earliest_end = fmax(thread->earliest_end, arrived->last_settled_start);
    return NONE;
}

/* Returns a call that must be settled first, or NONE. */
static int32_t await_operation(struct corrector *self, const struct operation *operation,
                               struct progress *thread)
{
    const struct timeline *timeline = self->timeline;
    if (operation->partner == NONE || !(operation->flags & INSTR_RECORD_COMPLETES))
        return NONE;
    if (operation->operation == INSTR_OP_ALL_TO_ALL ||
        (operation->operation == INSTR_OP_ALL_TO_ONE &&
         operation->peer == rank_of_call(timeline, operation->call)))
        return await_members(self, operation, thread);
    int32_t needed = is_incoming(operation) || operation->operation == INSTR_OP_ONE_TO_ALL
                         ? timeline_partner(timeline, operation, operation->peer)
                         : NONE;
    if (needed == NONE || needed == operation->call)
        return NONE;
    bool is_sure =
        is_incoming(operation) && host_of(timeline, needed) != host_of(timeline, operation->call);
    const struct progress *other = &self->threads[timeline->calls[needed].thread];
    double start = timeline->calls[needed].start;
    if (!is_sure && start - other->shift > timeline->calls[operation->call].end + TOLERANCE_NS)
        return NONE;
    if (must_wait_for(self, needed))
        return needed;
    if (needed <= other->next)
        thread->earliest_end = fmax(thread->earliest_end, start + LEAST_LATENCY_NS);
    return NONE;
}

/* Settles the end of the thread's call in hand, and the start of the next. */
static void finish_call(struct timeline *timeline, struct progress *thread, int32_t end_of_thread)
{
    struct call *call = &timeline->calls[thread->next++];
    double end = fmax(call->end, thread->earliest_end);
    thread->shift += end - call->end;
    call->end = end;
    thread->operation = 0;
    if (thread->next == end_of_thread)
        return;
    struct call *next = call + 1;
    double gap = next->start + thread->shift - end;
    thread->shift = gap < 0 ? thread->shift - gap : fmax(thread->shift - CATCH_UP_SHARE * gap, 0);
    next->release = next->start = fmax(next->start + thread->shift, end);
    next->end += thread->shift;
    thread->earliest_end = next->start;
    EACH_OPERATION(operation, timeline, next)
    operation->posted += thread->shift;
}

static void settle_thread(struct corrector *self, int32_t first, int32_t *stack)
{
    struct timeline *timeline = self->timeline;
    self->threads[first].target = INT32_MAX;
    self->threads[first].is_stacked = true;
    stack[0] = first;
    for (size_t depth = 1; depth;) {
        struct progress *thread = &self->threads[stack[depth - 1]];
        const struct thread *facts = &timeline->threads[stack[depth - 1]];
        int32_t end = facts->first_call + facts->call_count;
        if (thread->next >= thread->target || thread->next == end) {
            thread->is_stacked = false;
            depth--;
            continue;
        }
        const struct call *call = &timeline->calls[thread->next];
        if (thread->operation == call->operation_count) {
            finish_call(timeline, thread, end);
            continue;
        }
        int32_t needed = await_operation(
            self, &timeline->operations[call->first_operation + thread->operation], thread);
        if (needed == NONE) {
            thread->operation++;
            continue;
        }
        stack[depth] = timeline->calls[needed].thread;
        self->threads[stack[depth]].target = needed;
        self->threads[stack[depth++]].is_stacked = true;
    }
}

/* What still arrives before it was sent was matched wrongly. */
static void part_impossible_pairs(struct timeline *timeline)
{
    for (size_t i = 0; i < timeline->operation_count; i++) {
        struct operation *operation = &timeline->operations[i];
        struct operation *send =
            is_incoming(operation) ? &timeline->operations[operation->partner] : NULL;
        if (!send || timeline->calls[send->call].start <= timeline->calls[operation->call].end)
            continue;
        if (send->partner == (int32_t)i)
            send->partner = NONE;
        operation->partner = NONE;
    }
}

void timeline_keep_causality(struct timeline *timeline)
{
    struct corrector self = {timeline, memory_array(timeline->thread_count, sizeof *self.threads),
                             memory_array(timeline->collective_count, sizeof *self.collectives)};
    for (size_t i = 0; i < timeline->thread_count; i++)
        self.threads[i] =
            (struct progress){timeline->threads[i].first_call, .earliest_end = -INFINITY};
    for (size_t i = 0; i < timeline->collective_count; i++) {
        const struct collective *collective = &timeline->collectives[i];
        self.collectives[i] = (struct arrived){0, -INFINITY, -INFINITY};
        for (int32_t j = collective->first; j < collective->first + collective->posted; j++)
            self.collectives[i].last_start = fmax(self.collectives[i].last_start,
                                                  timeline->calls[timeline->members[j].call].start);
    }
    int32_t *stack = memory_array(timeline->thread_count, sizeof *stack);
    for (size_t i = 0; i < timeline->thread_count; i++)
        settle_thread(&self, (int32_t)i, stack);
    part_impossible_pairs(timeline);
    free(stack);
    free(self.threads);
    free(self.collectives);
}
