#ifndef INSTR_UTIL_CONTEXT_H
#define INSTR_UTIL_CONTEXT_H

#include <stdint.h>
#include <ucontext.h>

/* Where a signal interrupted the thread; 0 on an architecture whose context is not known. */
static inline uintptr_t instr_context_pc(const ucontext_t *context)
{
#if defined(__x86_64__)
    return context->uc_mcontext.gregs[REG_RIP];
#elif defined(__aarch64__)
    return context->uc_mcontext.pc;
#elif defined(__powerpc64__)
    return context->uc_mcontext.gp_regs[32];
#elif defined(__riscv)
    return context->uc_mcontext.__gregs[0];
#elif defined(__s390__)
    return context->uc_mcontext.psw.addr;
#elif defined(__loongarch__)
    return context->uc_mcontext.__pc;
#elif defined(__i386__)
    return context->uc_mcontext.gregs[REG_EIP];
#elif defined(__arm__)
    return context->uc_mcontext.arm_pc;
#else
    (void)context;
    return 0;
#endif
}

#endif
