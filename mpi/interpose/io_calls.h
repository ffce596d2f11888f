/* How the file calls are interposed. While the io plugin is off, each is a test and a jump. */
#ifndef INSTR_INTERPOSE_IO_CALLS_H
#define INSTR_INTERPOSE_IO_CALLS_H

#include "interpose/next.h"
#include "interpose/services.h"

#pragma GCC visibility push(hidden)

extern const struct instr_io_observer *instr_io_observer;

enum instr_io_effect { IO_OTHER, IO_READS, IO_WRITES, IO_OPENS, IO_CLOSES };

struct instr_io_span {
    struct instr_io_call call;
    enum instr_io_effect effect;
    int fd;
    bool counts;
};

/* Both keep errno. `outcome` is the bytes moved, or the descriptor that an open made. */
void instr_io_begin(struct instr_io_span *span);
void instr_io_end(struct instr_io_span *span, int64_t outcome);

#pragma GCC visibility pop

#define UNWRAP(...) __VA_ARGS__

/* Defines watch_NAME, which takes the caller's address first. `outcome` may use `result`. */
#define WATCHED(type, name, shown, parameters, arguments, what, descriptor, outcome)               \
    HIDDEN_FUNCTION(type, name, parameters)                                                        \
    static __attribute__((noinline)) type observe_##name(void *caller, UNWRAP parameters)          \
    {                                                                                              \
        struct instr_io_span span = {{shown, (uintptr_t)caller}, what, descriptor};                \
        instr_io_begin(&span);                                                                     \
        type result = next_##name() arguments;                                                     \
        instr_io_end(&span, (int64_t)(outcome));                                                   \
        return result;                                                                             \
    }                                                                                              \
    static inline type watch_##name(void *caller, UNWRAP parameters)                               \
    {                                                                                              \
        if (__builtin_expect(!__atomic_load_n(&instr_io_observer, __ATOMIC_ACQUIRE), 1))           \
            return next_##name() arguments;                                                        \
        return observe_##name(caller, UNWRAP arguments);                                           \
    }

#define INTERPOSED(type, name, shown, parameters, arguments, what, descriptor, outcome)            \
    WATCHED(type, name, shown, parameters, arguments, what, descriptor, outcome)                   \
    EXPORTED(type, name, parameters)                                                               \
    {                                                                                              \
        return watch_##name(__builtin_return_address(0), UNWRAP arguments);                        \
    }

#endif
