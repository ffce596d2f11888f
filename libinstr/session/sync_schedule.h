/* When a rank syncs its journal. Each sync is work for a shared file system's servers, and only a
 * node's crash needs it, so the ranks of a large job take turns. */
#ifndef INSTR_SESSION_SYNC_SCHEDULE_H
#define INSTR_SESSION_SYNC_SCHEDULE_H

#include <stdbool.h>
#include <stdint.h>

#define INSTR_SYNCS_A_SECOND 800

/* Whether the rank's turn has come between two flushes, given as nanoseconds since the start. */
static inline bool instr_sync_is_due(int rank, int ranks, int64_t last_ns, int64_t now_ns)
{
    const int64_t step = 1000000000 / INSTR_SYNCS_A_SECOND;
    int64_t period = step * ranks, shift = period - step * rank;
    return (now_ns + shift) / period > (last_ns + shift) / period;
}

#endif
