/* Call paths for the time that a thread is blocked. No signal is sent: the monitor thread asks the
 * kernel where it stands, and unwinds its stack from there.
 *
 * Time is cut into slots, and each has one look at a random moment, which stands for the whole
 * slot. That is unbiased whatever the program's rhythm. Slots are short only while looks find
 * something. */
#ifndef INSTR_PLUGINS_SAMPLER_BLOCKED_H
#define INSTR_PLUGINS_SAMPLER_BLOCKED_H

#include "sampler/tables.h"

enum { KNOWN_STACKS = 61 };

/* Starts zeroed, and passes to the thread that takes over the index. Only serial hooks use it. */
struct blocked_sampler {
    struct sample_stream *stream; /* of the thread's CPU time */
    int64_t slot_end, slot, due;  /* on CLOCK_MONOTONIC; `due` is 0 until it is planned */
    int64_t began, looked_at, moved_at, covered_until;
    struct instr_usage usage; /* at the last look */
    int64_t blocked;          /* its blocked time then */
    double blocked_share;     /* of its recent time */

    /* The wait that the last look found; `row` is NULL if none. */
    struct blocked_place place;
    int64_t *row;
    int64_t owed, paid;
    int64_t blocked_before; /* its blocked time when that began, or INSTR_NOT_MEASURED */
    int looks;

    int64_t in_short_waits; /* blocked time that no look has stood for yet */
    int32_t known_stacks[KNOWN_STACKS];
};

void instr_blocked_start(const instr_host *host, const struct sampled_event *event);

/* Before the looks of each round. */
void instr_blocked_begin_round(void);

/* For a new thread. */
void instr_blocked_begin(struct blocked_sampler *sampler, struct sample_stream *stream);

/* Looks at the thread if that is due, and returns whether its usage was read for that. `others` is
 * the sum of instr_blocked_cost: with many threads, all but the first get longer slots. */
bool instr_blocked_look(struct blocked_sampler *sampler, int64_t now, int others);

/* What looking at this thread costs, in sixteenths of a look at one that moves. */
int instr_blocked_cost(const struct blocked_sampler *sampler);

/* Gives the present wait its time so far. The thread's usage is up to date. */
void instr_blocked_settle(struct blocked_sampler *sampler);

/* The same, and that wait is forgotten. */
void instr_blocked_pause(struct blocked_sampler *sampler);

#endif
