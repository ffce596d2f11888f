/* What one thread has been running: its samples, in bounded room, the older the coarser. */
#ifndef INSTR_WAITS_HISTORY_H
#define INSTR_WAITS_HISTORY_H

#include <stddef.h>
#include <stdint.h>

enum { HISTORY_ENTRIES = 512, HISTORY_DRAWS = 32 };

struct history_entry {
    uint64_t time;
    int64_t stack, weight;
};

/* Starts zeroed. Only its own thread uses it. */
struct history {
    int reading; /* the signal handler must leave the entries alone */
    size_t count;
    struct history_entry entries[HISTORY_ENTRIES];
};

/* For the signal handler. */
void instr_history_add(struct history *history, struct history_entry sample);

/* Sums up the samples after `since` as at most HISTORY_DRAWS distinct stacks, whose weights add up
 * to those of the samples. Returns their number. */
size_t instr_history_summarise(struct history *history, uint64_t since,
                               struct history_entry summary[HISTORY_DRAWS]);

#endif
