/* What the handling of signals needs of the processor and of the kernel's interface. */
#ifndef INSTR_SIGNALS_ARCH_H
#define INSTR_SIGNALS_ARCH_H

#include <instr/service_sampling.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

/* The kernel's own mask, in which the C library hides no signal. */
typedef uint64_t instr_mask;

#define INSTR_ALL_SIGNALS UINT64_MAX
#define INSTR_MASK_OF(number) ((instr_mask)1 << ((number)-1))

static inline instr_mask instr_mask_of_set(const sigset_t *set)
{
    return set->__val[0];
}

/* Sets the calling thread's, and returns the one before. */
instr_mask instr_mask_swap(instr_mask mask);

/* Calls `function` with the stack pointer at `top`. Unwinders find their way back. */
void instr_call_on_stack(void *argument, void (*function)(void *), void *top);

/* Where the interrupted thread's stack pointer was. */
uintptr_t instr_context_sp(const ucontext_t *context);

/* instr_sampling_service.origin. */
enum instr_origin instr_context_origin(const ucontext_t *context);

/* Whether a system call may just have failed with EINTR. */
bool instr_context_has_eintr(const ucontext_t *context);

/* For such a context: whether the call was io_uring_enter. It is made again, where the registers
 * still allow that and `restarts` is set. */
bool instr_context_left_io_uring(ucontext_t *context, bool restarts);

/* A sleep that was woken for nothing, as by a stop or an ignored signal, goes back to user mode to
 * call restart_syscall. The return from a handler makes that call fail with EINTR. So if the thread
 * was about to make it, this does, with the signals of `mask` blocked, and passes the result on. */
void instr_context_finish_restart(ucontext_t *context, instr_mask mask);

#endif
