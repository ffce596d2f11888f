/* Shares the sampling signal with the program. The handlers are stacked: the counter sets' one
 * passes on what is not an overflow, and ours passes on what is not a timer's. */
#ifndef INSTR_PLUGINS_SAMPLER_DISPOSITION_H
#define INSTR_PLUGINS_SAMPLER_DISPOSITION_H

#include <instr/plugin.h>
#include <signal.h>
#include <stdbool.h>

/* Runs in the handler. `expiries` counts those that were merged into this signal too. */
typedef void (*instr_timer_callback)(int expiries, void *context);

/* Installs our handler. Returns NULL, or why the signal cannot be used. */
const char *instr_disposition_take(const instr_host *host, instr_timer_callback on_timer);

/* Call it once the counter sets have installed theirs, which must stay until the release. From then
 * on, a handler that the program sets gets only the program's signals, and no sample is taken on an
 * alternate stack. */
void instr_disposition_guard(void);

/* False if the program has replaced the handler in a way that the guard does not see. */
bool instr_disposition_is_intact(void);

/* These two bracket the destruction of the last counter set. */
void instr_disposition_unguard(void);
void instr_disposition_release(void);

/* How a timer must signal thread `tid`. */
struct sigevent instr_disposition_timer_event(int tid);

#endif
