/* When samples may ride on the kernel's tick. They then need no interrupt of their own, and ranks
 * that wait for each other take them at the same moment. But a thread that shares its CPU is
 * switched in and out at ticks, and they would keep finding it at the same point of its work. */
#ifndef INSTR_PLUGINS_SAMPLER_TICK_H
#define INSTR_PLUGINS_SAMPLER_TICK_H

#include "sampler/clocks.h"
#include "sampler/request.h"

#include <instr/plugin.h>

struct tick_choice {
    bool rides;
    int64_t wall, cpu; /* the thread's totals when it was made */
};

/* Whether this kernel's tick can serve the event at all. */
bool instr_tick_can_serve(const struct sampled_event *event);

/* For a new thread, of which nothing is known yet. */
void instr_tick_guess(struct tick_choice *choice, const instr_host *host,
                      const instr_thread *thread, const struct thread_clocks *clocks);

/* Returns whether the choice has changed. */
bool instr_tick_reconsider(struct tick_choice *choice, const struct thread_clocks *clocks);

#endif
