/* Waits that a sample ends with EINTR.
 *
 * A sample of kernel time is raised on the way back to user mode, which interrupts nothing. But a
 * wait that was woken for no reason of its own, as by a stop or another thread's signal, takes that
 * way to begin again, and any handler then makes it fail. The preloaded layer asks whether only a
 * sample came, and goes on waiting. */
#ifndef INSTR_SIGNALS_INTERRUPTIONS_H
#define INSTR_SIGNALS_INTERRUPTIONS_H

#include "signals/arch.h"

/* In the handlers: for each sample, and before each handler of the program's. */
void instr_interruptions_note_sample(ucontext_t *context);
void instr_interruptions_note_handler(void);

/* io_uring_enter does the kernel's pending work while it waits, so a sample of kernel time does end
 * it. Once the program is seen to use it, there must be no more of those. */
void instr_interruptions_note_io_uring(void);
bool instr_interruptions_saw_io_uring(void);

#endif
