/* The measurement's time: ticks, their rate, and the time spent paused. */
#ifndef INSTR_SESSION_CLOCK_H
#define INSTR_SESSION_CLOCK_H

#include <instr/layer.h>

struct instr_clock {
    uint64_t start_ticks;
    int64_t start_ns, start_unix_ns;
    uint64_t skipped;   /* ticks that do not count as active: those before the start, and pauses */
    uint64_t frozen_at; /* the active ticks, while paused or stopped; else 0 */
    uint64_t ticks_in_2_20_ns;
};

extern struct instr_clock instr_clock;

void instr_clock_start(void);
int64_t instr_clock_elapsed_ns(void);

/* The time since the start by both clocks, read together. */
void instr_clock_read(int64_t *ticks, int64_t *ns);
double instr_clock_ticks_per_second(void);

/* By the rate at the latest instr_clock_calibrate. It reads no clock, and uses no floating point.
 */
static inline uint64_t instr_clock_ticks_in(int64_t ns)
{
    uint64_t rate = __atomic_load_n(&instr_clock.ticks_in_2_20_ns, __ATOMIC_RELAXED);
    return (uint64_t)((unsigned __int128)ns * rate >> 20);
}

void instr_clock_calibrate(void);

/* Under the session's lock. */
void instr_clock_pause(bool paused);

static inline bool instr_clock_is_paused(void)
{
    return __atomic_load_n(&instr_clock.frozen_at, __ATOMIC_RELAXED) != 0;
}

/* Ticks since the start, without pauses, as of the reading `now`. */
static inline uint64_t instr_clock_active(uint64_t now)
{
    uint64_t frozen_at = __atomic_load_n(&instr_clock.frozen_at, __ATOMIC_ACQUIRE);
    return frozen_at ? frozen_at : now - __atomic_load_n(&instr_clock.skipped, __ATOMIC_RELAXED);
}

#endif
