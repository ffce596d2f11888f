/* When samples are taken by a CPU timer, on the kernel's tick, and when by a perf event.
 *
 * On the tick they need no descriptor and no interrupt of their own, and ranks that wait for each
 * other take them at the same moment. But a thread that shares its CPU is switched in and out at
 * ticks, and they would keep finding it at the same point of its work. */
#ifndef INSTR_PLUGINS_SAMPLER_TICK_H
#define INSTR_PLUGINS_SAMPLER_TICK_H

#include "sampler/request.h"

#include <instr/gather.h>

struct tick_choice {
    bool uses_tick;
    struct instr_usage usage; /* the thread's when it was made */
};

/* Whether this kernel's tick can serve the event at all. */
bool instr_tick_can_serve(const struct sampled_event *event);

/* For a new thread, of which nothing is known yet. */
void instr_tick_guess(struct tick_choice *choice, const instr_host *host,
                      const instr_thread *thread, const struct instr_usage *usage);

/* Returns whether the choice has changed. */
bool instr_tick_reconsider(struct tick_choice *choice, const struct instr_usage *usage);

#endif
