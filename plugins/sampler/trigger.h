/* What makes one thread take samples of one event: a counter's overflow, or a CPU timer. */
#ifndef INSTR_PLUGINS_SAMPLER_TRIGGER_H
#define INSTR_PLUGINS_SAMPLER_TRIGGER_H

#include "sampler/request.h"

#include <instr/counters.h>
#include <instr/plugin.h>
#include <time.h>

/* Starts zeroed, which is closed. It may have a set, a timer, or both. */
struct trigger {
    instr_set *set;
    bool has_timer;
    timer_t timer;
    struct itimerspec schedule;
};

/* Before a trigger is opened. */
void instr_triggers_start(const instr_host *host);

/* Both leave it stopped. The first returns an instr_error, with instr_last_error. */
int instr_trigger_open_counter(struct trigger *trigger, const struct sampled_event *event, int tid,
                               instr_overflow_handler handler, void *user);
bool instr_trigger_open_timer(struct trigger *trigger, clockid_t clock, int tid, int64_t first_ns,
                              int64_t period_ns);

/* The rest accept a closed trigger. */
void instr_trigger_run(struct trigger *trigger, bool run);
void instr_trigger_run_timer(struct trigger *trigger, bool run);
/* Has a running timer next expire in `ns`, unless it would within `slack_ns` of that. */
void instr_trigger_shift_timer(struct trigger *trigger, int64_t ns, int64_t slack_ns);
void instr_trigger_close(struct trigger *trigger);
void instr_trigger_close_counter(struct trigger *trigger);
void instr_trigger_close_timer(struct trigger *trigger);

/* Whether no event has that name. instr_last_error then gives the nearest one. */
bool instr_trigger_is_unknown(const struct sampled_event *event);

/* For an event that is not time: says how it is counted, and gives the shortest period at which
 * samples would not keep causing each other. Returns an instr_error, with instr_last_error. */
int instr_trigger_examine(const struct sampled_event *event, instr_event_info *info,
                          int64_t *shortest_period);

#endif
