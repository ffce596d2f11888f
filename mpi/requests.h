/* Starting, completing and freeing requests. Their slots are claimed before the call, since it
 * overwrites the handles of those that it completes. */
#ifndef INSTR_MPI_REQUESTS_H
#define INSTR_MPI_REQUESTS_H

#include "messages.h"

ALWAYS_INLINE instr_word request_at(const invocation *call, int index)
{
    return handle_at(call, ROLE_REQUESTS, HANDLE_REQUEST, index);
}

ALWAYS_INLINE int claim_count(const invocation *call)
{
    return call->claim_count;
}

ALWAYS_INLINE int requests_to_claim(const invocation *call)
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

ALWAYS_INLINE struct instr_mpi_slot *claim_request(const invocation *call, int index)
{
    struct instr_mpi_slot *slot;
    if (has_fortran_requests(call) &&
        (slot = slot_claim_fortran(raw_handle_at(call, ROLE_REQUESTS, HANDLE_REQUEST, index))))
        return slot;
    instr_word request = request_at(call, index);
    return request_is_trivial(request) ? NULL : slot_claim(handle_key(HANDLE_REQUEST, request));
}

/* Also gives the call the communicator that its requests share, if they do. */
ALWAYS_INLINE void claim_requests(invocation *call)
{
    int count = requests_to_claim(call);
    struct instr_mpi_slot **claims = call->state->claims;
    unsigned flags = 0;
    bool mixed = false;
    for (int i = 0; i < count; i++) {
        struct instr_mpi_slot *slot = claim_request(call, i);
        STORE(claims[i], slot);
        if (slot) {
            flags |= slot->flags;
            mixed |= call->comm && call->comm != slot->comm;
            call->comm = slot->comm;
        }
    }
    if (mixed)
        call->comm = NULL;
    call->claim_count = count;
    __atomic_store_n(&call->state->claim_count, count, __ATOMIC_RELEASE);
    if (call->entry->family == FAMILY_COMPLETE && flags & SLOT_RECEIVES)
        require_status(call, has(call, ROLE_STATUS) ? ROLE_STATUS : ROLE_STATUSES);
}

/* Hands back the slots that are still claimed. */
static inline void restore_claims(struct instr_mpi_thread *state)
{
    for (int i = 0, count = LOAD(state->claim_count); i < count; i++)
        if (state->claims[i])
            slot_restore(state->claims[i]);
    STORE(state->claim_count, 0);
}

ALWAYS_INLINE instr_mpi_message message_in(const struct instr_mpi_slot *slot, int peer, int tag,
                                           int64_t bytes, bool received)
{
    return (instr_mpi_message){.comm = comm_info(slot->comm),
                               .site = slot->site,
                               .bytes = bytes,
                               .function = slot->function,
                               .peer = peer,
                               .tag = tag,
                               .received = received};
}

ALWAYS_INLINE void count_arrival(invocation *call, const struct instr_mpi_slot *slot,
                                 const instr_mpi_status *status)
{
    if (UNLIKELY(slot->flags & SLOT_SIZED))
        add_message(call, message_in(slot, slot->peer, slot->tag, slot->received, true));
    else if (LIKELY(!status_is_cancelled(status)) || slot->peer == INSTR_MPI_NO_PEER)
        add_message(call, message_in(slot, matched_peer(slot->comm, slot->peer, status),
                                     matched_tag(slot->tag, status), status_bytes(status), true));
}

/* Request `index` is complete, and has the status at `position`. */
ALWAYS_INLINE void finish_request(invocation *call, int index, int position, int error)
{
    struct instr_mpi_slot *slot = call->state->claims[index];
    if (!slot)
        return;
    unsigned flags = slot->flags;
    if (LIKELY((flags & (SLOT_RECEIVES | SLOT_ACTIVE)) == (SLOT_RECEIVES | SLOT_ACTIVE))) {
        const instr_mpi_status *statuses =
            pointer_argument(call, has(call, ROLE_STATUS) ? ROLE_STATUS : ROLE_STATUSES);
        if (LIKELY(error == MPI_SUCCESS) || statuses[position].MPI_ERROR == MPI_SUCCESS)
            count_arrival(call, slot, &statuses[position]);
        else if (statuses[position].MPI_ERROR == MPI_ERR_PENDING)
            return;
    } else if (UNLIKELY(error != MPI_SUCCESS)) {
        return;
    }
    STORE(call->state->claims[index], NULL);
    if (UNLIKELY(flags & SLOT_PERSISTENT)) {
        STORE(slot->flags, flags & ~SLOT_ACTIVE);
        slot_restore(slot);
    } else {
        slot_release(slot);
    }
}

ALWAYS_INLINE void finish_listed_request(invocation *call, enum instr_mpi_role role, int position,
                                         int error)
{
    int index = int_at(call, role, position);
    if (index != MPI_UNDEFINED)
        index -= first_index(call->entry->binding);
    if ((unsigned)index < (unsigned)claim_count(call))
        finish_request(call, index, position, error);
}

ALWAYS_INLINE void finish_completed(invocation *call, int error)
{
    if (claim_count(call) == 0 || (has(call, ROLE_FLAG) && !int_at(call, ROLE_FLAG, 0)))
        return;
    if (has(call, ROLE_INDEX)) {
        finish_listed_request(call, ROLE_INDEX, 0, error);
    } else if (has(call, ROLE_INDEXES)) {
        for (int i = 0, done = int_at(call, ROLE_DONE, 0); i < done; i++)
            finish_listed_request(call, ROLE_INDEXES, i, error);
    } else {
        for (int i = 0, count = has(call, ROLE_LENGTH) ? claim_count(call) : 1; i < count; i++)
            finish_request(call, i, i, error);
    }
}

/* Forgets the requests whose handles the call has overwritten. */
ALWAYS_INLINE void release_vanished(const invocation *call)
{
    for (int i = 0; i < claim_count(call); i++) {
        struct instr_mpi_slot *slot = call->state->claims[i];
        if (slot && request_is_trivial(request_at(call, i))) {
            STORE(call->state->claims[i], NULL);
            slot_release(slot);
        }
    }
}

ALWAYS_INLINE void after_failed_completion(invocation *call, int error)
{
    /* After an error, the Fortran bindings do not all fill in the statuses. */
    if (error == MPI_ERR_IN_STATUS && has(call, ROLE_STATUSES) && !is_fortran(call))
        finish_completed(call, error);
    release_vanished(call);
    restore_claims(call->state);
}

ALWAYS_INLINE void after_completion(invocation *call, int error)
{
    if (UNLIKELY(error != MPI_SUCCESS)) {
        after_failed_completion(call, error);
        return;
    }
    finish_completed(call, MPI_SUCCESS);
    if (has(call, ROLE_FLAG) || has(call, ROLE_INDEX) || has(call, ROLE_INDEXES))
        restore_claims(call->state);
    else
        STORE(call->state->claim_count, 0);
}

ALWAYS_INLINE void start_request(invocation *call, struct instr_mpi_slot *slot)
{
    STORE(slot->flags, slot->flags | SLOT_ACTIVE);
    STORE(slot->site, call->site);
    STORE(slot->function, call->entry->function);
    if (slot->flags & SLOT_SENDS) {
        add_message(call, message_in(slot, slot->peer, slot->tag, slot->sent, false));
    } else if (!(slot->flags & SLOT_RECEIVES)) {
        call->sent += slot->sent;
        call->received += slot->received;
    }
}

ALWAYS_INLINE void after_start(invocation *call, int error)
{
    for (int i = 0; i < claim_count(call) && error == MPI_SUCCESS; i++) {
        struct instr_mpi_slot *slot = call->state->claims[i];
        if (!slot || !(slot->flags & SLOT_PERSISTENT))
            continue;
        start_request(call, slot);
        /* Open MPI swaps in a new request when the last buffered send is still under way. */
        instr_word key = handle_key(HANDLE_REQUEST, request_at(call, i));
        if ((key | SLOT_CLAIMED) != LOAD(slot->key))
            STORE(call->state->claims[i], instr_mpi_slot_move(slot, key));
    }
    restore_claims(call->state);
}

ALWAYS_INLINE void after_request_free(const invocation *call)
{
    release_vanished(call);
    restore_claims(call->state);
}

#endif
