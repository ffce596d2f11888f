/* What the unwinder knows of each architecture. Registers go by their DWARF numbers. */
#ifndef INSTR_UNWIND_MACHINE_H
#define INSTR_UNWIND_MACHINE_H

#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

/* BASE is the register, besides FP, that compilers and the loader address a realigned frame by.
 * LINK is the column of the return address. */
#if defined(__x86_64__) && defined(__LP64__)
enum { INSTR_REG_BASE = 3, INSTR_REG_FP = 6, INSTR_REG_SP = 7, INSTR_REG_LINK = 16 };
enum { INSTR_CAN_UNWIND = 1, INSTR_CALL_PUSHES = 1, INSTR_RED_ZONE = 128 };
#elif defined(__aarch64__) && defined(__LP64__)
enum { INSTR_REG_BASE = 19, INSTR_REG_FP = 29, INSTR_REG_LINK = 30, INSTR_REG_SP = 31 };
enum { INSTR_CAN_UNWIND = 1, INSTR_CALL_PUSHES = 0, INSTR_RED_ZONE = 0 };
#else
enum { INSTR_REG_BASE, INSTR_REG_FP, INSTR_REG_LINK, INSTR_REG_SP };
enum { INSTR_CAN_UNWIND = 0, INSTR_CALL_PUSHES = 0, INSTR_RED_ZONE = 0 };
#endif

#define INSTR_REGISTERS 32

struct instr_registers {
    uintptr_t pc;
    uint32_t known; /* bit N: value[N] is valid */
    uintptr_t value[INSTR_REGISTERS];
};

static inline void instr_registers_set(struct instr_registers *registers, int number,
                                       uintptr_t value)
{
    registers->value[number] = value;
    registers->known |= 1u << number;
}

/* The registers at this point of the function that it is expanded in. */
__attribute__((always_inline)) static inline void
instr_registers_here(struct instr_registers *registers)
{
    uintptr_t *value = registers->value;
    registers->known =
        1u << INSTR_REG_BASE | 1u << INSTR_REG_FP | 1u << INSTR_REG_SP | 1u << INSTR_REG_LINK;
#if defined(__x86_64__) && defined(__LP64__)
    __asm__ volatile("mov %%rbx, 24(%1); mov %%rbp, 48(%1); mov %%rsp, 56(%1); lea 0(%%rip), %0"
                     : "=r"(registers->pc)
                     : "r"(value)
                     : "memory");
#elif defined(__aarch64__) && defined(__LP64__)
    __asm__ volatile("str x19, [%1, 152]; stp x29, x30, [%1, 232]; mov %0, sp; str %0, [%1, 248];"
                     "adr %0, ."
                     : "=&r"(registers->pc)
                     : "r"(value)
                     : "memory");
#else
    value[INSTR_REG_SP] = 0;
    registers->pc = (uintptr_t)__builtin_return_address(0);
#endif
}

/* `pc` is 0 on an architecture whose context is not known. */
void instr_registers_of_context(struct instr_registers *registers, const ucontext_t *context);

/* Reads the interrupted registers from the kernel's signal frame at `sp`. */
struct instr_span;
bool instr_registers_of_signal_frame(struct instr_registers *registers, struct instr_span *memory,
                                     uintptr_t sp);

/* A return address without its pointer authentication code. */
static inline uintptr_t instr_plain_address(uintptr_t address)
{
#if defined(__aarch64__)
    register uintptr_t link __asm__("x30") = address;
    __asm__("hint 7" : "+r"(link)); /* xpaclri, which older processors ignore */
    return link;
#else
    return address;
#endif
}

/* Whether a signal handler returns to this address. */
bool instr_code_returns_from_signal(uintptr_t address);

/* Whether a call instruction ends at this address. `callee` is the function that it names, or 0 if
 * it goes through a pointer or the PLT. */
bool instr_code_follows_call(uintptr_t address, uintptr_t *callee);

/* The function that such a call reaches, through the PLT too; 0 if that depends on a register. */
uintptr_t instr_code_call_target(uintptr_t address);

#endif
