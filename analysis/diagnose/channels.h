/* Which channels' messages have the same numbers at both ends. Each thread counts on its own, and
 * not while paused, so several threads on a channel or a message across a pause put them out of
 * step.
 */
#ifndef INSTR_DIAGNOSE_CHANNELS_H
#define INSTR_DIAGNOSE_CHANNELS_H

#include "diagnose/study.h"

struct channel_use {
    double surplus;         /* messages sent, less those received */
    int senders, receivers; /* threads */
};

/* A struct channel_use by sender and receiver. */
#define CHANNELS_NONE GROUPS_OF(struct channel_use, 2)

void channels_add_rank(const struct study *study, struct groups *channels, int rank);

/* The answer holds only once both of its ranks have been added. */
bool channel_is_in_step(const struct study *study, const struct groups *channels, int64_t channel);

#endif
