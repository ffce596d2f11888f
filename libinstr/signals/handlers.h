/* The program's signal handlers, kept from meeting a sample.
 *
 * A sample cannot simply block signals: the kernel would hand them to another thread, and wake that
 * thread even for those that are ignored. So the kernel is given a stub for each handler. A stub
 * that finds a sample under way puts its signal off until the sample has ended. */
#ifndef INSTR_SIGNALS_HANDLERS_H
#define INSTR_SIGNALS_HANDLERS_H

#include "signals/arch.h"

#include <instr/signal_service.h>

/* What a sample blocks while stubs guard it. It never includes what a stub puts off. */
instr_mask instr_handlers_sample_mask(void);

/* As sigaction, which is `set_action`: the kernel gets stubs, and the program sees its handlers.
 * Safe in a signal handler, and after vfork. */
int instr_handlers_set(instr_sigaction_function set_action, int number,
                       const struct sigaction *action, struct sigaction *old);

/* False if some handler has no stub, and so could run unnoticed. */
bool instr_handlers_are_all_guarded(void);

static inline bool instr_action_is_function(const struct sigaction *action)
{
    return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN;
}

#endif
