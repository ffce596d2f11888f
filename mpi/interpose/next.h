/* Stands in for a function of the C library, and reaches the real one. */
#ifndef INSTR_INTERPOSE_NEXT_H
#define INSTR_INTERPOSE_NEXT_H

#include "modules.h"

#include <instr/base.h>

/* Defines next_NAME(), the C library's function, or NULL if it is too old to have it. It is looked
 * up when the layer loads, because these calls are legal in a signal handler and that is not. */
#define HIDDEN_FUNCTION(type, name, parameters)                                                    \
    static inline type(*next_##name(void)) parameters                                              \
    {                                                                                              \
        static void *found;                                                                        \
        void *next = __atomic_load_n(&found, __ATOMIC_RELAXED);                                    \
        if (__builtin_expect(!next, 0))                                                            \
            __atomic_store_n(&found, next = instr_next_symbol(#name), __ATOMIC_RELAXED);           \
        return next;                                                                               \
    }                                                                                              \
    static __attribute__((constructor)) void find_##name(void)                                     \
    {                                                                                              \
        next_##name();                                                                             \
    }

/* The symbol is named apart from the C function, as the headers may define the name as a macro or
 * an inline function. It is weak, so that a program that has its own still links statically. */
#define EXPORTED(type, name, parameters)                                                           \
    INSTR_API __attribute__((weak)) type wrap_##name parameters __asm__(#name);                    \
    type wrap_##name parameters

#endif
