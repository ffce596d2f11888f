/* The signal that samples arrive by, shared with the program. */
#ifndef INSTR_SIGNALS_SAMPLE_SIGNAL_H
#define INSTR_SIGNALS_SAMPLE_SIGNAL_H

#include <instr/service_sampling.h>

/* See instr_sampling_service. */
const char *instr_sample_signal_take(const instr_host *host, instr_timer_callback on_timer);
bool instr_sample_signal_is_intact(void);
void instr_sample_signal_release(void);
void instr_sample_signal_timer_event(int tid, struct sigevent *event);

/* Whether the caller is handling a CPU timer's signal, which took no interrupt of its own. */
bool instr_sample_signal_is_on_tick(void);

#endif
