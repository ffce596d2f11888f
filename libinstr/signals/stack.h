/* Each thread's alternate signal stack is instr's own, so that a sample writes to no memory of the
 * program's. The program's alternate stack is remembered, and given to the kernel only while one of
 * its handlers runs there. All of this concerns the calling thread. */
#ifndef INSTR_SIGNALS_STACK_H
#define INSTR_SIGNALS_STACK_H

#include "signals/arch.h"

/* Gives the thread a stack, unless it has one. False if there is none to be had. Keeps errno. */
bool instr_signal_stack_open(void);

/* As the thread ends. A later thread gets the stack. */
void instr_signal_stack_close(void);

/* From now on the program's handlers pass through instr_signal_stack_call_handler. Until then, and
 * for ever without the preloaded layer, the kernel keeps a stack that the program gave it. */
void instr_signal_stacks_take_over(void);

/* The rest is for signal handlers. */

bool instr_signal_stack_holds(const void *address);

/* Runs `sample` on instr's stack, or not at all if the thread has none. */
void instr_signal_stack_call_sample(void (*sample)(void *), void *argument, ucontext_t *context);

/* Runs a handler that has SA_ONSTACK: on the program's alternate stack, if it has one. */
void instr_signal_stack_call_handler(void (*handler)(int, siginfo_t *, void *), int number,
                                     siginfo_t *info, ucontext_t *context);

#endif
