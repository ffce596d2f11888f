/* What each thread keeps, so that a wrapper needs no lock, allocation or question to MPI. */
#ifndef INSTR_MPI_THREAD_STATE_H
#define INSTR_MPI_THREAD_STATE_H

#include "handles.h"

#pragma GCC visibility push(hidden)

enum { CACHE_BITS = 6 };

/* Both caches are keyed by handles as the caller's language has them. */
struct instr_mpi_cached_type {
    instr_word key;
    int64_t size;
};

struct instr_mpi_cached_object {
    instr_word key;
    struct instr_communicator *comm;
};

struct instr_mpi_thread {
    uint64_t epoch; /* the caches are right while it equals instr_mpi_epoch */

    /* Room for `capacity` of each, which is never below 2. */
    instr_mpi_message *messages;
    MPI_Status *statuses;
    MPI_Request *saved; /* the open call's requests, as they were before it */
    int capacity;
    int saved_count;

    struct instr_mpi_cached_object objects[1 << CACHE_BITS];
    struct instr_mpi_cached_type types[1 << CACHE_BITS];

    struct instr_layer_thread *thread;
    struct instr_mpi_thread *next;
};

/* Rises before a handle is freed, as MPI will use it again for something else. Never 0. */
extern uint64_t instr_mpi_epoch;

/* Returns the epoch that ends. */
static inline uint64_t forget_cached_handles(void)
{
    return __atomic_fetch_add(&instr_mpi_epoch, 1, __ATOMIC_RELAXED);
}

/* Never 0. */
ALWAYS_INLINE instr_word cache_key(enum instr_mpi_handle_kind kind, instr_word raw)
{
    return raw * 16 + kind;
}

ALWAYS_INLINE struct instr_mpi_cached_type *cached_type(struct instr_mpi_thread *state,
                                                        instr_word raw)
{
    return &state->types[hash_bits(raw, CACHE_BITS)];
}

ALWAYS_INLINE struct instr_mpi_cached_object *cached_object(struct instr_mpi_thread *state,
                                                            instr_word raw)
{
    return &state->objects[hash_bits(raw, CACHE_BITS)];
}

/* The thread's state, made if need be, with its caches up to date. NULL if out of memory. */
struct instr_mpi_thread *instr_mpi_thread_state(struct instr_layer_thread *thread);
void instr_mpi_thread_state_destroy(struct instr_mpi_thread *state);

/* Makes room for a call on that many requests. False if out of memory. */
bool instr_mpi_thread_reserve(struct instr_mpi_thread *state, int requests);

/* Visits every thread's state, while none is destroyed or moves its saved requests. */
void instr_mpi_threads_visit(void (*visit)(const struct instr_mpi_thread *state, void *context),
                             void *context);

#pragma GCC visibility pop

#endif
