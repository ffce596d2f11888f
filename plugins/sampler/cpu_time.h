/* Samples of one thread's CPU time, from two sources.
 *
 * A CPU timer fires on the kernel's tick. That needs no descriptor and no interrupt of its own,
 * ranks that wait for each other take their samples at the same moment, and it sees kernel time.
 * But a program can keep step with it. A perf event has a period that nothing keeps step with, but
 * it sees only user mode. So it takes the samples of user time until the tick has proved unbiased
 * for this thread, and from then on checks the tick at a low rate. */
#ifndef INSTR_PLUGINS_SAMPLER_CPU_TIME_H
#define INSTR_PLUGINS_SAMPLER_CPU_TIME_H

#include "sampler/rhythm.h"
#include "sampler/tables.h"
#include "sampler/trigger.h"

enum cpu_time_mode {
    TICK_ALONE,   /* a new thread, or one that switches so often that a perf event would slow it */
    TICK_CHECKED, /* the perf event only votes */
    PERF_FOR_USER,
};

/* Starts zeroed, and passes to the thread that takes over the index. */
struct cpu_sampler {
    struct sample_stream *stream;
    struct trigger *trigger;
    int mode;
    int64_t period, perf_period; /* cells: of its timer, and of its perf event */
    bool sees_kernel, is_restarted;
    bool has_slept; /* as a sample has found since the last choice of a mode */
    int64_t queued; /* the thread's time in the run queue, as last read; a cell */
    struct rhythm rhythm;

    /* The handler's: readings at the last sample. */
    int64_t cpu, off_cpu, sleeps, ticked, ticked_user;
    int64_t unweighed; /* CPU time that no sample stands for yet */

    /* The serial hooks': as of the last choice of a mode. */
    struct instr_usage usage;
    int64_t votes, lead, alarms;
    int64_t mode_began, period_began; /* in CPU time */
    bool has_chosen, keeps_cpu, lacks_perf, is_in_doubt;
};

/* Chooses how to sample, and records it. Returns NULL, or why there can be no samples. */
const char *instr_cpu_time_start(const instr_host *host, struct sampled_event *event);

/* For a new thread. Leaves the trigger stopped. Returns NULL, or why it has no samples. */
const char *instr_cpu_time_open(struct cpu_sampler *sampler, struct sample_stream *stream,
                                struct trigger *trigger);

/* After a pause. */
void instr_cpu_time_resume(struct cpu_sampler *sampler);

/* While its timer runs: has it expire when those of other ranks do. */
void instr_cpu_time_align(struct cpu_sampler *sampler);

/* While measuring, when the thread's usage is up to date: changes its mode or period if need be. */
void instr_cpu_time_review(struct cpu_sampler *sampler);

/* In the handler. */
void instr_cpu_time_on_timer(struct cpu_sampler *sampler, int expiries, void *context);

#endif
