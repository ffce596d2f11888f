/* Each thread's time, faults and switches, from the kernel's own accounts. That needs no perf
 * event, which would cost a descriptor, and time at every context switch. */
#ifndef INSTR_SESSION_USAGE_H
#define INSTR_SESSION_USAGE_H

#include <instr/plugin.h>
#include <stdbool.h>

/* Starts zeroed. One thread after another may add to it. Changed under the session's lock. */
struct instr_usage_meter {
    struct instr_usage total;
    struct instr_usage last;          /* the present thread's own readings */
    int64_t offset[INSTR_LIVE_ITEMS]; /* from those to the totals, while it runs */
    int64_t cpu_at_counts;            /* its CPU time when every item was last read */
    int64_t off_cpu_at_queueing;      /* the time less that, when INSTR_QUEUED_NS was */
    bool running;
};

/* For a thread that was created at that time of CLOCK_MONOTONIC. Makes no system call. */
void instr_usage_begin_new(struct instr_usage_meter *meter, int64_t created_ns);

/* Adds what has passed since the last update, if it was running, and leaves it running or not. It
 * reads files, so call it on an fd thread. */
void instr_usage_update(struct instr_usage_meter *meter, int tid, bool run);

/* Only the times, for a meter that runs. On the monitor thread. */
void instr_usage_update_times(struct instr_usage_meter *meter, int tid);

/* The last update, on the thread itself. A short life is spared the files. */
void instr_usage_end_own(struct instr_usage_meter *meter, int tid);

/* instr_host.live_usage. */
void instr_usage_read_live(const struct instr_usage_meter *meter, struct instr_usage *usage);

#endif
