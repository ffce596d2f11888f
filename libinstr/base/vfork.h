/* A child process that shares our memory, and that we wait for until it ends or executes. */
#ifndef INSTR_BASE_VFORK_H
#define INSTR_BASE_VFORK_H

#include <sched.h>

/* The C library's other name for clone. ThreadSanitizer takes over the usual one, as a fork. */
extern int instr_clone(int (*run)(void *), void *stack_top, int flags, void *argument,
                       ...) __asm__("__clone") __attribute__((visibility("default")));

static inline pid_t instr_vfork(int (*run)(void *), void *stack_top, int end_signal, void *argument)
{
    return instr_clone(run, stack_top, CLONE_VM | CLONE_VFORK | end_signal, argument);
}

#endif
