/* Keeps instr's arithmetic from raising the program's floating-point flags, or springing its traps.
 * Not <fenv.h>, which would bring libm into the job. Not installed. */
#ifndef INSTR_FP_STATE_H
#define INSTR_FP_STATE_H

#include <stdint.h>

struct instr_fp_state {
    uint64_t control, flags;
};

/* The compiler keeps calls and stores between these two, but not arithmetic on local variables. */
static inline void instr_fp_restore(struct instr_fp_state state)
{
#if defined(__x86_64__)
    uint32_t both = (uint32_t)state.control;
    __asm__ volatile("ldmxcsr %0" : : "m"(both) : "memory");
#elif defined(__aarch64__)
    __asm__ volatile("msr fpcr, %0; msr fpsr, %1" ::"r"(state.control), "r"(state.flags)
                     : "memory");
#else
    (void)state;
#endif
}

/* Switches to round-to-nearest with no traps, and returns what to restore. */
static inline struct instr_fp_state instr_fp_hold(void)
{
    struct instr_fp_state state = {0}, plain = {0};
#if defined(__x86_64__)
    uint32_t both;
    __asm__ volatile("stmxcsr %0" : "=m"(both) : : "memory");
    state.control = both;
    plain.control = 0x1f80 | (both & 0x3f); /* a change of flags is slow, so they stay */
#elif defined(__aarch64__)
    __asm__ volatile("mrs %0, fpcr; mrs %1, fpsr"
                     : "=r"(state.control), "=r"(state.flags)::"memory");
#endif
    if (state.control != plain.control)
        instr_fp_restore(plain);
    return state;
}

#endif
