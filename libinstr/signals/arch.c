#include "signals/arch.h"

#include "unwind/memory.h"
#include "util/assembly.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

instr_mask instr_mask_swap(instr_mask mask)
{
    instr_mask before = 0;
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, &before, sizeof mask);
    return before;
}

#define FUNCTION(name, body)                                                                       \
    __asm__(".globl " name "\n.hidden " name "\n" ASSEMBLY_FUNCTION(name, body))

static inline long restart(instr_mask mask)
{
    int saved_errno = errno;
    instr_mask_swap(mask);
    long result = syscall(SYS_restart_syscall);
    result = result < 0 ? -errno : result;
    errno = saved_errno;
    return result;
}

#if defined(__x86_64__)

FUNCTION("instr_call_on_stack", "push %rbp\n"
                                ".cfi_def_cfa_offset 16\n"
                                ".cfi_offset %rbp, -16\n"
                                "mov %rsp, %rbp\n"
                                ".cfi_def_cfa_register %rbp\n"
                                "and $-16, %rdx\n"
                                "mov %rdx, %rsp\n"
                                "call *%rsi\n"
                                "leave\n"
                                ".cfi_def_cfa %rsp, 8\n"
                                "ret\n");

uintptr_t instr_context_sp(const ucontext_t *context)
{
    return context->uc_mcontext.gregs[REG_RSP];
}

/* The `syscall` instruction leaves its return address in rcx. */
static bool follows_system_call(const greg_t *registers)
{
    return registers[REG_RCX] == registers[REG_RIP];
}

/* A fault sets the resume flag, and so does an interrupt within a `rep` instruction. */
enum instr_origin instr_context_origin(const ucontext_t *context)
{
    enum { RESUME_FLAG = 1 << 16 };
    const greg_t *registers = context->uc_mcontext.gregs;
    return follows_system_call(registers)     ? INSTR_FROM_KERNEL
           : registers[REG_EFL] & RESUME_FLAG ? INSTR_FROM_EITHER
                                              : INSTR_FROM_USER;
}

bool instr_context_has_eintr(const ucontext_t *context)
{
    const greg_t *registers = context->uc_mcontext.gregs;
    return registers[REG_RAX] == -EINTR && follows_system_call(registers);
}

/* The call's number is gone, but no other waits on a ring's descriptor. */
bool instr_context_left_io_uring(ucontext_t *context, bool restarts)
{
    static const char ring[] = "anon_inode:[io_uring]";
    greg_t *registers = context->uc_mcontext.gregs;
    char link[48] = "/proc/thread-self/fd/", target[sizeof ring];
    char *digit = link + strlen(link);
    for (unsigned rest = registers[REG_RDI]; rest >= 10; rest /= 10)
        digit++;
    for (unsigned rest = registers[REG_RDI]; *digit != '/'; rest /= 10)
        *digit-- = (char)('0' + rest % 10);
    if (syscall(SYS_readlinkat, AT_FDCWD, link, target, sizeof target) != sizeof ring - 1 ||
        memcmp(target, ring, sizeof ring - 1) != 0)
        return false;
    if (restarts) {
        registers[REG_RAX] = SYS_io_uring_enter;
        registers[REG_RIP] -= 2;
    }
    return true;
}

void instr_context_finish_restart(ucontext_t *context, instr_mask mask)
{
    greg_t *registers = context->uc_mcontext.gregs;
    const uint8_t *next = (const uint8_t *)registers[REG_RIP];
    if (registers[REG_RAX] == SYS_restart_syscall && next[0] == 0x0f && next[1] == 0x05) {
        registers[REG_RAX] = restart(mask);
        registers[REG_RIP] += 2;
    }
}

#elif defined(__aarch64__)

FUNCTION("instr_call_on_stack", "stp x29, x30, [sp, -16]!\n"
                                ".cfi_def_cfa_offset 16\n"
                                ".cfi_offset 29, -16\n"
                                ".cfi_offset 30, -8\n"
                                "mov x29, sp\n"
                                ".cfi_def_cfa_register 29\n"
                                "and sp, x2, -16\n"
                                "blr x1\n"
                                "mov sp, x29\n"
                                "ldp x29, x30, [sp], 16\n"
                                ".cfi_def_cfa 31, 0\n"
                                ".cfi_restore 29\n"
                                ".cfi_restore 30\n"
                                "ret\n");

uintptr_t instr_context_sp(const ucontext_t *context)
{
    return context->uc_mcontext.sp;
}

static const uint32_t svc = 0xd4000001;

enum instr_origin instr_context_origin(const ucontext_t *context)
{
    uint32_t before;
    return instr_peek(&before, context->uc_mcontext.pc - sizeof before, sizeof before) &&
                   before == svc
               ? INSTR_FROM_KERNEL
               : INSTR_FROM_EITHER;
}

bool instr_context_has_eintr(const ucontext_t *context)
{
    return (int64_t)context->uc_mcontext.regs[0] == -EINTR;
}

/* The result has taken the place of the first argument. */
bool instr_context_left_io_uring(ucontext_t *context, bool restarts)
{
    (void)restarts;
    return context->uc_mcontext.regs[8] == SYS_io_uring_enter;
}

void instr_context_finish_restart(ucontext_t *context, instr_mask mask)
{
    mcontext_t *machine = &context->uc_mcontext;
    if (machine->regs[8] == SYS_restart_syscall && *(const uint32_t *)machine->pc == svc) {
        machine->regs[0] = restart(mask);
        machine->pc += sizeof svc;
    }
}

#else

void instr_call_on_stack(void *argument, void (*function)(void *), void *top)
{
    (void)top;
    function(argument);
}

uintptr_t instr_context_sp(const ucontext_t *context)
{
    return (uintptr_t)context;
}

enum instr_origin instr_context_origin(const ucontext_t *context)
{
    (void)context;
    return INSTR_FROM_EITHER;
}

bool instr_context_has_eintr(const ucontext_t *context)
{
    (void)context;
    return false;
}

bool instr_context_left_io_uring(ucontext_t *context, bool restarts)
{
    (void)context, (void)restarts;
    return false;
}

void instr_context_finish_restart(ucontext_t *context, instr_mask mask)
{
    (void)context, (void)mask;
}

#endif
