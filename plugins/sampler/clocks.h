/* Where a thread's time went, from the kernel's clocks, and how samples are kept to that. */
#ifndef INSTR_PLUGINS_SAMPLER_CLOCKS_H
#define INSTR_PLUGINS_SAMPLER_CLOCKS_H

#include <instr/plugin.h>
#include <stdbool.h>

/* In nanoseconds. */
struct time_split {
    int64_t user, kernel, blocked;
    int64_t preempted, suspended; /* or INSTR_NOT_MEASURED, and then part of `blocked` */
};

struct time_split instr_clocks_split(const struct instr_usage *usage);

/* The part of `blocked` in which the thread did not sleep, as samples found, and which the run
 * queue does not account for. A hypervisor had the CPU then. */
int64_t instr_clocks_stolen(struct time_split split, int64_t sampled_preempted);

/* The time that no sample stands for, given what they do stand for. CPU time counts as `kernel`
 * only where samples cannot see into the kernel. */
struct time_split instr_clocks_unsampled(struct time_split split, struct time_split sampled,
                                         bool sees_kernel);

/* The weight of a sample on the tick, which nominally stands for `nominal`. `unweighed` is the CPU
 * time that no sample stands for yet. */
int64_t instr_clocks_weigh(int64_t nominal, int64_t unweighed, int64_t period);

#endif
