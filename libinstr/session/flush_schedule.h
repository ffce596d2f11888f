/* When a rank flushes, and when it syncs its journal.
 *
 * A flush takes the rank's CPU for about a millisecond, and ranks that wait for each other all lose
 * that time. So they flush together, in groups. A sync is work for a shared file system's servers,
 * and only a node's crash needs it, so the groups take turns. */
#ifndef INSTR_SESSION_FLUSH_SCHEDULE_H
#define INSTR_SESSION_FLUSH_SCHEDULE_H

#include <stdint.h>

/* That makes 800 syncs a second. */
enum { INSTR_RANKS_A_GROUP = 90, INSTR_TURN_NS = 112500000 };

/* A kill may cost a second, or 2% of the run up to a minute. The tenth off is time to write. */
enum { INSTR_FLUSH_UNIT_NS = 900000000, INSTR_MOST_FLUSH_UNITS = 60, INSTR_SECONDS_A_UNIT = 50 };

/* Times are nanoseconds since the rank's start. `fixed_ns` is the user's interval, or 0. */
static inline int64_t instr_next_flush(int rank, int64_t start_unix_ns, int64_t fixed_ns,
                                       int64_t now_ns)
{
    /* Counted from a round moment, so that ranks which start together also slow down together. */
    int64_t age = now_ns + start_unix_ns % INSTR_FLUSH_UNIT_NS;
    int64_t units = age / 1000000000 / INSTR_SECONDS_A_UNIT;
    units = units < 1 ? 1 : units > INSTR_MOST_FLUSH_UNITS ? INSTR_MOST_FLUSH_UNITS : units;
    int64_t interval = fixed_ns ?: units * INSTR_FLUSH_UNIT_NS;
    int64_t turn = (int64_t)(rank / INSTR_RANKS_A_GROUP) * INSTR_TURN_NS % interval;
    return now_ns + interval - (start_unix_ns + now_ns - turn) % interval;
}

/* When the first of the rank's turns to sync begins that is not over at `now_ns`. */
static inline int64_t instr_next_sync(int rank, int ranks, int64_t start_unix_ns, int64_t now_ns)
{
    int64_t groups = (ranks - 1) / INSTR_RANKS_A_GROUP + 1;
    int64_t turn = (start_unix_ns + now_ns) / INSTR_TURN_NS;
    turn += (rank / INSTR_RANKS_A_GROUP + groups - turn % groups) % groups;
    return turn * INSTR_TURN_NS - start_unix_ns;
}

#endif
