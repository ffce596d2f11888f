/* Where a thread's time went, from the kernel's clocks. */
#ifndef INSTR_PLUGINS_SAMPLER_CLOCKS_H
#define INSTR_PLUGINS_SAMPLER_CLOCKS_H

#include <instr/gather.h>

#define LONGEST_TICK_NS INT64_C(10000000)

/* In nanoseconds. */
struct time_split {
    int64_t user, kernel, blocked;
    int64_t preempted; /* or INSTR_NOT_MEASURED, and then it is part of `blocked` */
};

struct time_split instr_clocks_split(const struct instr_usage *usage);

/* Shares out the CPU time that samples, of total weight `sampled`, do not stand for: `kernel` is
 * the kernel's part, and `user` what the sampler must have missed, if that is beyond chance. */
struct time_split instr_clocks_unsampled(struct time_split split, int64_t sampled, int64_t period);

#endif
