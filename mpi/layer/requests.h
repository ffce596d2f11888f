/* Starting, completing and freeing requests. A call overwrites the handles of those that it
 * completes, so all are copied before it. Only those that it completed are then looked up. */
#ifndef INSTR_MPI_REQUESTS_H
#define INSTR_MPI_REQUESTS_H

#include "messages.h"

ALWAYS_INLINE instr_word request_at(const invocation *call, int index)
{
    return handle_at(call, ROLE_REQUESTS, HANDLE_REQUEST, index);
}

ALWAYS_INLINE int requests_to_save(const invocation *call)
{
    int count = has(call, ROLE_LENGTH) ? int_argument(call, ROLE_LENGTH) : 1;
    if (UNLIKELY(!pointer_argument(call, ROLE_REQUESTS)))
        return 0;
    if (!has(call, ROLE_LENGTH) || LIKELY((unsigned)count <= (unsigned)call->state->capacity))
        return count;
    if (count < 0)
        return 0;
    if (instr_mpi_thread_reserve(call->state, count))
        return count;
    instr_mpi_note_untracked(count);
    return 0;
}

ALWAYS_INLINE instr_word fortran_request_at(const invocation *call, int index)
{
    uint32_t handle = raw_handle_at(call, ROLE_REQUESTS, HANDLE_REQUEST, index);
    instr_word known = handle <= UINT16_MAX ? LOAD(instr_mpi_fortran_requests[handle]) : 0;
    return LIKELY(known) ? known : request_at(call, index);
}

ALWAYS_INLINE void save_requests(invocation *call)
{
    enum { WORTH_A_CALL = 8 };
    int count = call->saved_count = requests_to_save(call);
    MPI_Request *saved = call->state->saved;
    const MPI_Request *given = pointer_argument(call, ROLE_REQUESTS);
    if (has_fortran_requests(call))
        for (int i = 0; i < count; i++)
            saved[i] = (MPI_Request)fortran_request_at(call, i);
    else if (count >= WORTH_A_CALL)
        memcpy(saved, given, count * sizeof *saved);
    else
        for (int i = 0; i < count; i++)
            STORE(saved[i], given[i]);
    call->generation = __atomic_load_n(&instr_mpi_generation, __ATOMIC_ACQUIRE);
    __atomic_store_n(&call->state->saved_count, count, __ATOMIC_RELEASE);
    if (call->entry->family == FAMILY_COMPLETE && count > 0)
        require_status(call, has(call, ROLE_STATUS) ? ROLE_STATUS : ROLE_STATUSES);
}

ALWAYS_INLINE void forget_saved_requests(struct instr_mpi_thread *state)
{
    STORE(state->saved_count, 0);
}

/* NULL if it is not known. Also gives the call the communicator that those so far share. */
ALWAYS_INLINE struct instr_mpi_slot *claim_saved(invocation *call, int index)
{
    instr_word request = word_of_request(call->state->saved[index]);
    if (request_is_trivial(request))
        return NULL;
    struct instr_mpi_slot *slot = slot_claim(handle_key(HANDLE_REQUEST, request), call->generation);
    if (UNLIKELY(!slot))
        return NULL;
    call->has_many_comms |= call->comm && call->comm != slot->comm;
    call->comm = call->has_many_comms ? NULL : slot->comm;
    STORE(call->thread->call.comm, comm_info(call->comm));
    return slot;
}

ALWAYS_INLINE void release_request(struct instr_mpi_slot *slot)
{
    if (slot->flags & SLOT_FORTRAN)
        STORE(instr_mpi_fortran_requests[slot->fortran_handle], 0);
    slot_release(slot);
}

ALWAYS_INLINE instr_mpi_record operation_in(const struct instr_mpi_slot *slot, int phases)
{
    return (instr_mpi_record){.site = slot->site,
                              .peer = slot->peer,
                              .tag = slot->tag,
                              .number = slot->number,
                              .function = slot->function,
                              .operation = slot->operation,
                              .flags = phases};
}

ALWAYS_INLINE void count_arrival(invocation *call, const struct instr_mpi_slot *slot,
                                 const instr_mpi_status *status)
{
    instr_mpi_record arrival = operation_in(slot, INSTR_RECORD_COMPLETES);
    arrival.start = slot->posted;
    if (UNLIKELY(slot->flags & SLOT_SIZED)) {
        arrival.bytes_received = slot->received;
    } else if (UNLIKELY(status_is_cancelled(status)) && slot->peer != INSTR_MPI_NO_PEER) {
        count_message(slot->comm, slot->peer, slot->tag, INCOMING, -1);
        return;
    } else {
        arrival.bytes_received = status_bytes(status);
        if (UNLIKELY(!arrival.number)) {
            arrival.peer = matched_peer(slot->comm, slot->peer, status);
            arrival.tag = matched_tag(slot->tag, status);
            arrival.number = count_message(slot->comm, arrival.peer, arrival.tag, INCOMING, 1);
        }
    }
    add_operation(call, slot->comm, arrival);
}

/* Request `index` is complete, and has the status at `position`. */
ALWAYS_INLINE void finish_request(invocation *call, int index, int position, int error)
{
    const instr_mpi_status *status =
        (const instr_mpi_status *)pointer_argument(call, has(call, ROLE_STATUS) ? ROLE_STATUS
                                                                                : ROLE_STATUSES) +
        position;
    if (UNLIKELY(error != MPI_SUCCESS) && status->MPI_ERROR == MPI_ERR_PENDING)
        return;
    struct instr_mpi_slot *slot = claim_saved(call, index);
    if (!slot)
        return;
    unsigned flags = slot->flags;
    if (LIKELY(flags & SLOT_ACTIVE) &&
        (LIKELY(error == MPI_SUCCESS) || status->MPI_ERROR == MPI_SUCCESS)) {
        if (flags & SLOT_RECEIVES)
            count_arrival(call, slot, status);
        else
            add_operation(call, slot->comm, operation_in(slot, INSTR_RECORD_COMPLETES));
    }
    if (UNLIKELY(flags & SLOT_PERSISTENT)) {
        STORE(slot->flags, flags & ~SLOT_ACTIVE);
        slot_restore(slot);
        return;
    }
    if (UNLIKELY(error != MPI_SUCCESS))
        STORE(call->state->saved[index], MPI_REQUEST_NULL);
    release_request(slot);
}

ALWAYS_INLINE void finish_listed_request(invocation *call, enum instr_mpi_role role, int position,
                                         int error)
{
    int index = int_at(call, role, position);
    if (index != MPI_UNDEFINED)
        index -= first_index(call->entry->binding);
    if ((unsigned)index < (unsigned)call->saved_count)
        finish_request(call, index, position, error);
}

ALWAYS_INLINE void finish_completed(invocation *call, int error)
{
    if (call->saved_count == 0 || (has(call, ROLE_FLAG) && !int_at(call, ROLE_FLAG, 0)))
        return;
    if (has(call, ROLE_INDEX)) {
        finish_listed_request(call, ROLE_INDEX, 0, error);
    } else if (has(call, ROLE_INDEXES)) {
        for (int i = 0, done = int_at(call, ROLE_DONE, 0); i < done; i++)
            finish_listed_request(call, ROLE_INDEXES, i, error);
    } else {
        for (int i = 0, count = has(call, ROLE_LENGTH) ? call->saved_count : 1; i < count; i++)
            finish_request(call, i, i, error);
    }
}

/* A request that is found complete ends a wait as a probe does. Only a receive can be matched so.
 */
ALWAYS_INLINE void after_inquiry(invocation *call)
{
    if (!int_at(call, ROLE_FLAG, 0))
        return;
    instr_word request = handle_argument(call, ROLE_INQUIRED, HANDLE_REQUEST);
    const struct instr_mpi_slot *slot =
        request_is_trivial(request) ? NULL
                                    : instr_mpi_slot_find(handle_key(HANDLE_REQUEST, request));
    if (slot && LOAD(slot->flags) & SLOT_ACTIVE)
        add_operation(call, slot->comm,
                      operation_of_call(call, INSTR_OP_PROBE, BOTH_PHASES, slot->peer, slot->tag,
                                        slot->operation == INSTR_OP_RECEIVE ? slot->number : 0));
}

/* Forgets the requests whose handles the call has overwritten. */
ALWAYS_INLINE void release_vanished(invocation *call)
{
    struct instr_mpi_slot *slot;
    for (int i = 0; i < call->saved_count; i++)
        if (request_is_trivial(request_at(call, i)) && (slot = claim_saved(call, i)))
            release_request(slot);
}

ALWAYS_INLINE void after_completion(invocation *call, int error)
{
    if (LIKELY(error == MPI_SUCCESS))
        return finish_completed(call, MPI_SUCCESS);
    /* After an error, the Fortran bindings do not all fill in the statuses. */
    if (error == MPI_ERR_IN_STATUS && has(call, ROLE_STATUSES) && !is_fortran(call))
        finish_completed(call, error);
    release_vanished(call);
}

ALWAYS_INLINE void start_request(invocation *call, struct instr_mpi_slot *slot)
{
    STORE(slot->flags, slot->flags | SLOT_ACTIVE);
    STORE(slot->site, call->site);
    STORE(slot->function, call->entry->function);
    if (slot->flags & SLOT_RECEIVES) {
        slot->posted = call->start;
        STORE(slot->number, count_message(slot->comm, slot->peer, slot->tag, INCOMING, 1));
        return;
    }
    STORE(slot->number, slot->operation == INSTR_OP_SEND
                            ? count_message(slot->comm, slot->peer, slot->tag, OUTGOING, 1)
                            : slot->number + 1);
    instr_mpi_record started = operation_in(slot, INSTR_RECORD_POSTS);
    started.bytes_sent = slot->sent;
    started.bytes_received = slot->received;
    add_operation(call, slot->comm, started);
}

ALWAYS_INLINE void after_start(invocation *call, int error)
{
    for (int i = 0; i < call->saved_count && error == MPI_SUCCESS; i++) {
        struct instr_mpi_slot *slot = claim_saved(call, i);
        if (slot && slot->flags & SLOT_PERSISTENT) {
            start_request(call, slot);
            /* Open MPI swaps in a new request when the last buffered send is still under way. */
            instr_word key = handle_key(HANDLE_REQUEST, request_at(call, i));
            if ((key | SLOT_CLAIMED) != LOAD(slot->key))
                slot = instr_mpi_slot_move(slot, key);
        }
        if (slot)
            slot_restore(slot);
    }
}

#endif
