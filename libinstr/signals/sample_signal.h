/* The signal that samples arrive by, shared with the program. */
#ifndef INSTR_SIGNALS_SAMPLE_SIGNAL_H
#define INSTR_SIGNALS_SAMPLE_SIGNAL_H

#include <instr/plugin.h>
#include <signal.h>
#include <stdbool.h>

/* Runs in the handler. `expiries` counts those that were merged into this signal too. */
typedef void (*instr_timer_callback)(int expiries, void *context);

/* Installs the handler, which also delivers the overflows of counter sets that use this signal. A
 * handler of the program's gets only the program's signals. Returns NULL, or why it cannot. */
const char *instr_sample_signal_take(const instr_host *host, instr_timer_callback on_timer);

/* False if the program has replaced the handler in a way that the preloaded layer does not see. */
bool instr_sample_signal_is_intact(void);

/* Once no timer or counter sends it. */
void instr_sample_signal_release(void);

/* How a timer must signal thread `tid`. */
struct sigevent instr_sample_signal_timer_event(int tid);

#endif
