/* Joins the two ends of each message, and the members of each collective. */
#include "diagnose/matching/timeline.h"
#include "store/memory.h"

#include <stdlib.h>

static uint64_t mix(uint64_t hash, int64_t value)
{
    hash = (hash + (uint64_t)value + 1) * 0xff51afd7ed558ccdu;
    return (hash ^ hash >> 32) * 0xc4ceb9fe1a85ec53u;
}

/* A hash takes less room than the five cells, and 64 bits of it are enough. */
static int64_t identity_of(const struct operation *operation, int from, int to)
{
    uint64_t hash = mix(mix(mix(0, operation->comm), operation->tag), operation->number);
    return (int64_t)mix(mix(hash, from), to);
}

static bool goes_out(const struct operation *operation)
{
    return operation->operation == INSTR_OP_SEND || operation->operation == INSTR_OP_NOTIFY;
}

/* Each is an operation plus 1. */
struct ends {
    int32_t posting, receiving;
};

static struct ends *ends_of(const struct timeline *self, struct groups *messages,
                            const struct operation *operation)
{
    if (operation->operation < INSTR_OP_SEND || operation->operation > INSTR_OP_NOTIFIED ||
        !operation->number)
        return NULL;
    int rank = rank_of_call(self, operation->call);
    int64_t identity = goes_out(operation) ? identity_of(operation, rank, operation->peer)
                                           : identity_of(operation, operation->peer, rank);
    return groups_get(messages, &identity);
}

static void match_messages(struct timeline *self)
{
    struct groups messages = GROUPS_OF(struct ends, 1);
    struct ends *ends;
    for (size_t i = 0; i < self->operation_count; i++) {
        const struct operation *operation = &self->operations[i];
        if (!(ends = ends_of(self, &messages, operation)))
            continue;
        if (goes_out(operation) && operation->flags & INSTR_RECORD_POSTS)
            ends->posting = (int32_t)i + 1;
        else if (goes_out(operation) && ends->posting)
            self->operations[ends->posting - 1].completed_in = operation->call;
        else if (!goes_out(operation) && operation->operation != INSTR_OP_PROBE)
            ends->receiving = (int32_t)i + 1;
    }
    for (size_t i = 0; i < self->operation_count; i++) {
        struct operation *operation = &self->operations[i];
        if ((ends = ends_of(self, &messages, operation)))
            operation->partner = (goes_out(operation) ? ends->receiving : ends->posting) - 1;
    }
    groups_clear(&messages);
}

static void match_collectives(struct timeline *self)
{
    struct keyset identities = {.width = 1};
    for (size_t i = 0; i < self->operation_count; i++) {
        struct operation *operation = &self->operations[i];
        if (!is_collective(operation) || !operation->number)
            continue;
        size_t number = keyset_add(&identities, &(int64_t){identity_of(operation, 0, 0)});
        if (number == self->collective_count)
            (void)APPEND(self->collectives, self->collective_count);
        operation->partner = (int32_t)number;
        int64_t key[] = {operation->partner, rank_of_call(self, operation->call)};
        const int32_t *posting = groups_find(&self->postings, key);
        if (operation->flags & INSTR_RECORD_POSTS) {
            self->collectives[number].posted++;
            *(int32_t *)groups_get(&self->postings, key) = (int32_t)i;
            continue;
        }
        self->collectives[number].completed++;
        if (posting)
            self->operations[*posting].completed_in = operation->call;
    }
    keyset_clear(&identities);
}

/* Their times are set once the clocks agree. */
static void list_members(struct timeline *self)
{
    int32_t count = 0;
    for (size_t i = 0; i < self->collective_count; i++) {
        self->collectives[i].first = count;
        count += self->collectives[i].posted + self->collectives[i].completed;
    }
    self->members = memory_array((size_t)count, sizeof *self->members);
    int32_t(*filled)[2] = memory_array(self->collective_count, sizeof *filled);
    for (size_t i = 0; i < self->operation_count; i++) {
        const struct operation *operation = &self->operations[i];
        if (!is_collective(operation) || operation->partner == NONE)
            continue;
        const struct collective *collective = &self->collectives[operation->partner];
        bool posts = operation->flags & INSTR_RECORD_POSTS;
        int32_t at = collective->first + (posts ? 0 : collective->posted) +
                     filled[operation->partner][posts]++;
        self->members[at] = (struct arrival){0, operation->call,
                                             operation->comm == END_COMM ? LATE_END : LATE_ARRIVAL};
    }
    free(filled);
}

void timeline_match(struct timeline *self)
{
    match_messages(self);
    match_collectives(self);
    list_members(self);
}
