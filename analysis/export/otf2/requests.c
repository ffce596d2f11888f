#include "export/otf2/requests.h"

#include "store/memory.h"
#include "store/search.h"

#include <stdlib.h>

/* The one of that thread's calls that began then. */
static int32_t call_at(const struct timeline *timeline, const struct thread *thread, double time)
{
    const struct recorded_call *calls = timeline->recorded_calls + thread->first_call;
    int32_t at = PARTITION_POINT(i, thread->call_count, calls[i].start < time);
    return at < thread->call_count && calls[at].start == time ? thread->first_call + at : NONE;
}

static void link_receive(struct requests *self, const struct timeline *timeline,
                         const struct export_rank *rank, int32_t receive)
{
    double posted = timeline->recorded_operations[receive].posted;
    int32_t own = timeline->calls[timeline->operations[receive].call].thread;
    int32_t call = call_at(timeline, &timeline->threads[own], posted);
    for (int32_t i = 0; i < rank->thread_count && call == NONE; i++)
        call = call_at(timeline, &timeline->threads[rank->first_thread + i], posted);
    if (call == NONE)
        return;
    *request_link(self, receive) =
        (struct request_link){call, self->receives[call - self->first_call]};
    self->receives[call - self->first_call] = receive;
}

/* Postings that look alike wait in a queue. Its head is an operation plus 1. */
static int32_t *queue_of(struct groups *queues, const struct operation *operation)
{
    return groups_get(
        queues, (int64_t[]){operation->comm,
                            (int64_t)((uint64_t)operation->peer << 32 | (uint32_t)operation->tag),
                            (int64_t)operation->number << 8 | operation->operation});
}

struct requests requests_link(const struct export_calls *calls, int number)
{
    const struct timeline *timeline = &calls->timeline;
    const struct export_rank *rank = &calls->ranks[number];
    if (rank->busiest == NONE)
        return (struct requests){0};
    const struct thread *last = &timeline->threads[rank->first_thread + rank->thread_count - 1];
    struct requests self = {timeline->threads[rank->first_thread].first_call};
    int32_t end_call = last->first_call + last->call_count;
    int32_t first = self.first_operation = timeline->calls[self.first_call].first_operation;
    int32_t end = timeline->calls[end_call - 1].first_operation +
                  timeline->calls[end_call - 1].operation_count;
    self.links = memory_array((size_t)(end - first), sizeof *self.links);
    self.receives = memory_array((size_t)(end_call - self.first_call), sizeof *self.receives);
    for (int32_t i = 0; i < end_call - self.first_call; i++)
        self.receives[i] = NONE;
    struct groups queues = GROUPS_OF(int32_t, 3);
    for (int32_t i = end - 1; i >= first; i--) {
        const struct operation *operation = &timeline->operations[i];
        *request_link(&self, i) = (struct request_link){NONE, NONE};
        if (only_completes(operation) && operation->operation == INSTR_OP_RECEIVE &&
            operation->peer >= 0)
            link_receive(&self, timeline, rank, i);
        if (!only_posts(operation))
            continue;
        int32_t *head = queue_of(&queues, operation);
        request_link(&self, i)->next = *head - 1;
        *head = i + 1;
    }
    for (int32_t i = first; i < end; i++) {
        const struct operation *operation = &timeline->operations[i];
        int32_t *head = only_completes(operation) && operation->operation != INSTR_OP_RECEIVE
                            ? queue_of(&queues, operation)
                            : NULL;
        if (!head || !*head)
            continue;
        int32_t posting = request_link(&self, i)->other = *head - 1;
        request_link(&self, posting)->other = i;
        *head = request_link(&self, posting)->next + 1;
    }
    groups_clear(&queues);
    return self;
}

void requests_clear(struct requests *self)
{
    free(self->links);
    free(self->receives);
}
