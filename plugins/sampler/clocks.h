/* Where a thread's time went, from the kernel's clocks. Any thread may read another's. */
#ifndef INSTR_PLUGINS_SAMPLER_CLOCKS_H
#define INSTR_PLUGINS_SAMPLER_CLOCKS_H

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#define LONGEST_TICK_NS INT64_C(10000000)

enum { CLOCKS_WALL, CLOCKS_CPU, CLOCKS_TICKED, CLOCKS_TICKED_USER, CLOCKS_QUEUED, CLOCKS_COUNT };

/* Starts zeroed. One thread after another may add to it. */
struct thread_clocks {
    bool running, queue_is_unknown;
    int64_t last[CLOCKS_COUNT], total[CLOCKS_COUNT];
};

/* In nanoseconds. */
struct time_split {
    int64_t user, kernel, blocked;
    int64_t preempted; /* or INSTR_NOT_MEASURED, and then it is part of `blocked` */
};

/* Adds the time since the last update, if they were running, and leaves them running or not. */
void instr_clocks_update(struct thread_clocks *clocks, int tid, bool run);

struct time_split instr_clocks_split(const struct thread_clocks *clocks);

/* Shares out the CPU time that samples, of total weight `sampled`, do not stand for: `kernel` is
 * the kernel's part, and `user` what the sampler must have missed, if that is beyond chance. */
struct time_split instr_clocks_unsampled(struct time_split split, int64_t sampled, int64_t period);

/* The clock that advances only on ticks that find the thread in user mode. */
clockid_t instr_user_clock_of(int tid);

#endif
