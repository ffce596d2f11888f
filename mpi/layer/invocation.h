/* One call in progress, and how to read its arguments in any language. In a fast wrapper the entry
 * is a constant, and each of these functions folds to a load or two. */
#ifndef INSTR_MPI_INVOCATION_H
#define INSTR_MPI_INVOCATION_H

#include "communicators.h"
#include "entry.h"
#include "handles.h"
#include "types.h"

struct instr_mpi_invocation {
    const struct instr_mpi_entry *entry;
    instr_word *arguments;
    uintptr_t site;
    bool is_fast; /* and so the clock is the cycle counter, and no plugin has an mpi_call hook */
    bool is_recorded;
    struct instr_layer_thread *thread;
    struct instr_mpi_thread *state;

    uint64_t start, end;

    /* The call's own operation, for its record. */
    struct instr_communicator *comm; /* or NULL */
    int peer, tag;
    uint64_t collective;
    uint32_t number;
    uint8_t operation, phases; /* INSTR_RECORD_POSTS, INSTR_RECORD_COMPLETES */
    int64_t sent, received;

    int saved_count;
    uint32_t generation; /* in which its requests were saved */
    bool has_many_comms;

    struct instr_mpi_slot *held; /* claimed for the length of the call */
};

typedef struct instr_mpi_invocation invocation;

ALWAYS_INLINE bool has(const invocation *call, enum instr_mpi_role role)
{
    return call->entry->position[role] != 0;
}

ALWAYS_INLINE bool has_flag(const invocation *call, enum instr_mpi_entry_flags flag)
{
    return call->entry->flags & flag;
}

ALWAYS_INLINE bool is_fortran(const invocation *call)
{
    return call->entry->binding != BINDING_C;
}

ALWAYS_INLINE instr_word *argument(const invocation *call, enum instr_mpi_role role)
{
    return &call->arguments[call->entry->position[role] - 1];
}

ALWAYS_INLINE void *pointer_argument(const invocation *call, enum instr_mpi_role role)
{
    return (void *)*argument(call, role);
}

/* An element of an array of integers, or a result. */
ALWAYS_INLINE int int_at(const invocation *call, enum instr_mpi_role role, int index)
{
    return ((const int *)pointer_argument(call, role))[index];
}

ALWAYS_INLINE int int_argument(const invocation *call, enum instr_mpi_role role)
{
    return is_fortran(call) ? int_at(call, role, 0) : (int)*argument(call, role);
}

ALWAYS_INLINE int64_t count_at(const invocation *call, enum instr_mpi_role role, int index)
{
    return has_flag(call, ENTRY_LARGE) ? ((const MPI_Count *)pointer_argument(call, role))[index]
                                       : int_at(call, role, index);
}

ALWAYS_INLINE int64_t count_argument(const invocation *call, enum instr_mpi_role role)
{
    if (is_fortran(call))
        return count_at(call, role, 0);
    return has_flag(call, ENTRY_LARGE) ? (int64_t)*argument(call, role) : int_argument(call, role);
}

/* A "raw" handle is as the caller's language has it. This one is in an array, or a result. */
ALWAYS_INLINE instr_word raw_handle_at(const invocation *call, enum instr_mpi_role role,
                                       enum instr_mpi_handle_kind kind, int index)
{
    if (is_fortran(call) || !handle_is_pointer(kind))
        return (uint32_t)int_at(call, role, index);
    return ((const instr_word *)pointer_argument(call, role))[index];
}

ALWAYS_INLINE instr_word raw_handle(const invocation *call, enum instr_mpi_role role,
                                    enum instr_mpi_handle_kind kind)
{
    if (is_fortran(call) || !handle_is_pointer(kind))
        return (uint32_t)int_argument(call, role);
    return *argument(call, role);
}

ALWAYS_INLINE instr_word to_c(const invocation *call, enum instr_mpi_handle_kind kind,
                              instr_word raw)
{
    if (!is_fortran(call))
        return raw;
    return kind == HANDLE_REQUEST ? request_f2c((int)raw) : instr_mpi_f2c(kind, (int)raw);
}

ALWAYS_INLINE instr_word handle_argument(const invocation *call, enum instr_mpi_role role,
                                         enum instr_mpi_handle_kind kind)
{
    return to_c(call, kind, raw_handle(call, role, kind));
}

ALWAYS_INLINE instr_word handle_at(const invocation *call, enum instr_mpi_role role,
                                   enum instr_mpi_handle_kind kind, int index)
{
    return to_c(call, kind, raw_handle_at(call, role, kind, index));
}

ALWAYS_INLINE int tag_argument(const invocation *call, enum instr_mpi_role role)
{
    int tag = int_argument(call, role);
    return role == ROLE_SOURCE_TAG && tag == MPI_ANY_TAG ? INSTR_MPI_ANY_TAG : tag;
}

/* Only after MPI has accepted the type: asking for a bad one's size could end the job. */
ALWAYS_INLINE int64_t bytes_of(const invocation *call, int64_t count, instr_word raw_type)
{
    if (count <= 0)
        return 0;
    const struct instr_mpi_cached_type *cached = cached_type(call->state, raw_type);
    if (LIKELY(cached->key == cache_key(HANDLE_TYPE, raw_type)))
        return count * cached->size;
    return count * instr_mpi_learn_type(call->state, raw_type, is_fortran(call));
}

ALWAYS_INLINE int64_t bytes_argument(const invocation *call, enum instr_mpi_role count,
                                     enum instr_mpi_role type)
{
    return bytes_of(call, count_argument(call, count), raw_handle(call, type, HANDLE_TYPE));
}

/* Where the caller ignores the status or statuses, MPI gets ours to fill. */
ALWAYS_INLINE void require_status(const invocation *call, enum instr_mpi_role role)
{
    const struct instr_mpi_sentinels *sentinels = &instr_mpi_sentinels[call->entry->binding];
    instr_word ignore = !is_fortran(call)     ? (instr_word)MPI_STATUS_IGNORE
                        : role == ROLE_STATUS ? LOAD(sentinels->status_ignore)
                                              : LOAD(sentinels->statuses_ignore);
    if (*argument(call, role) == ignore)
        *argument(call, role) = (instr_word)call->state->statuses;
}

ALWAYS_INLINE const instr_mpi_comm *comm_info(const struct instr_communicator *comm)
{
    return (const instr_mpi_comm *)comm; /* its first member, or NULL */
}

/* Whether its requests are not what C calls them. */
ALWAYS_INLINE bool has_fortran_requests(const invocation *call)
{
    return is_fortran(call) && handle_is_pointer(HANDLE_REQUEST);
}

/* Remembers the request that the call made, as going to call->peer. */
ALWAYS_INLINE void track_request(const invocation *call, int operation, unsigned flags,
                                 int64_t sent, int64_t received)
{
    instr_word request = handle_at(call, ROLE_REQUEST, HANDLE_REQUEST, 0);
    if (request_is_trivial(request))
        return;
    struct instr_mpi_slot *slot = slot_insert(handle_key(HANDLE_REQUEST, request));
    if (UNLIKELY(!slot))
        return;
    STORE(slot->comm, call->comm);
    STORE(slot->site, call->site);
    STORE(slot->function, call->entry->function);
    STORE(slot->peer, call->peer);
    /* Its starts are counted apart from the communicator's other collectives. */
    bool has_own_count = has_flag(call, ENTRY_PERSISTENT) && has_flag(call, ENTRY_NUMBERED);
    STORE(slot->tag, has_own_count ? (int32_t)(call->collective & INT32_MAX) : call->tag);
    uint32_t handle = raw_handle_at(call, ROLE_REQUEST, HANDLE_REQUEST, 0);
    if (has_fortran_requests(call) && handle <= UINT16_MAX) {
        /* A start may swap a persistent request for another. */
        flags |= has_flag(call, ENTRY_PERSISTENT) ? 0 : SLOT_FORTRAN;
        slot->fortran_handle = handle;
        STORE(instr_mpi_fortran_requests[handle], flags & SLOT_FORTRAN ? request : 0);
    }
    STORE(slot->flags, flags | (has_flag(call, ENTRY_PERSISTENT) ? SLOT_PERSISTENT : SLOT_ACTIVE));
    STORE(slot->operation, operation);
    STORE(slot->number, has_flag(call, ENTRY_PERSISTENT) ? 0 : call->number);
    if (has_flag(call, ENTRY_PERSISTENT))
        slot->sent = sent;
    else
        slot->posted = call->start;
    if (has_flag(call, ENTRY_PERSISTENT) || flags & SLOT_SIZED)
        slot->received = received;
    slot_publish(slot, handle_key(HANDLE_REQUEST, request));
}

#endif
