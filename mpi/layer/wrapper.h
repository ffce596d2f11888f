/* The two shapes of a wrapper. Neither has MPI's own prototype: arguments are taken and
 * passed on as whole words, which is right even for an MPI with other types. */
#ifndef INSTR_MPI_WRAPPER_H
#define INSTR_MPI_WRAPPER_H

#include "dispatch.h"
#include "generated.h"
#include "measure.h"

/* Handles any call in any state. `site` and `frame` are the wrapper's. */
int instr_mpi_invoke(const struct instr_mpi_entry *entry, instr_word *arguments, uintptr_t site,
                     uintptr_t frame);

/* Fills in the call, if nothing stands between it and being measured. */
ALWAYS_INLINE bool prepare_fast_call(invocation *call)
{
    struct instr_layer_thread *thread = instr_layer_self;
    if (UNLIKELY(!thread || LOAD(thread->idle) || thread->inside_mpi ||
                 thread->layer_epoch != LOAD(instr_mpi_epoch)))
        return false;
    struct instr_mpi_thread *state = thread->layer_state;
    call->thread = thread;
    call->state = state;
    if (!has(call, ROLE_OBJECT))
        return true;
    instr_word raw = raw_handle(call, ROLE_OBJECT, HANDLE_COMM);
    const struct instr_mpi_cached_object *cached = cached_object(state, raw);
    if (UNLIKELY(cached->key != cache_key(HANDLE_COMM, raw)))
        return false;
    call->comm = cached->comm;
    if (!call->comm)
        __builtin_unreachable();
    return true;
}

#define CALL_SITE ((uintptr_t)__builtin_return_address(0))
#define CALL_FRAME ((uintptr_t)__builtin_dwarf_cfa())

#define WRAPPER_HEAD(symbol, parameters) static int instr_wrap_##symbol parameters

#define WRAPPER(symbol, description, parameters, ...)                                              \
    WRAPPER_HEAD(symbol, parameters)                                                               \
    {                                                                                              \
        return instr_mpi_invoke(&description, (instr_word[]){__VA_ARGS__}, CALL_SITE, CALL_FRAME); \
    }

/* The slow path gets an array of its own, so that the fast path's can live in registers. */
#define FAST_WRAPPER(symbol, description, parameters, ...)                                         \
    WRAPPER_HEAD(symbol, parameters)                                                               \
    {                                                                                              \
        invocation call = {&description, (instr_word[]){__VA_ARGS__}, CALL_SITE, true};            \
        if (LIKELY(prepare_fast_call(&call)))                                                      \
            return measure(&call, LOAD(instr_mpi_next[description.stub]), CALL_FRAME, true);       \
        return instr_mpi_invoke(&description, (instr_word[]){__VA_ARGS__}, CALL_SITE, CALL_FRAME); \
    }

/* Fortran's libraries may be loaded long after MPI starts. */
#define LAYER(libraries, find)                                                                     \
    static void *prepare_wrapper(int stub)                                                         \
    {                                                                                              \
        const struct instr_mpi_entry *entry;                                                       \
        void *wrapper = find(stub, &entry);                                                        \
        if (wrapper && entry->binding != BINDING_C)                                                \
            instr_mpi_abi_load_fortran();                                                          \
        return wrapper;                                                                            \
    }                                                                                              \
    const struct instr_mpi_layer OF_FAMILY(instr_mpi_layer) = {OWN_ABI, libraries, prepare_wrapper};

#endif
