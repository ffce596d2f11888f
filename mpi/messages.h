/* Sends, receives and matched probes. A message is counted as sent when it is posted, and as
 * received when it has arrived. */
#ifndef INSTR_MPI_MESSAGES_H
#define INSTR_MPI_MESSAGES_H

#include "invocation.h"
#include "launcher.h"

ALWAYS_INLINE instr_mpi_message message_of(const invocation *call, int peer, int tag, int64_t bytes,
                                           bool received)
{
    return (instr_mpi_message){.comm = comm_info(call->comm),
                               .site = call->site,
                               .bytes = bytes,
                               .function = call->entry->function,
                               .peer = peer,
                               .tag = tag,
                               .received = received};
}

ALWAYS_INLINE int matched_peer(const struct instr_communicator *comm, int peer,
                               const instr_mpi_status *status)
{
    return UNLIKELY(peer == INSTR_MPI_ANY_PEER) ? world_rank(comm, status->MPI_SOURCE) : peer;
}

ALWAYS_INLINE int matched_tag(int tag, const instr_mpi_status *status)
{
    return tag == INSTR_MPI_ANY_TAG ? status->MPI_TAG : tag;
}

ALWAYS_INLINE void resolve_wildcards(invocation *call)
{
    const instr_mpi_status *status = pointer_argument(call, ROLE_STATUS);
    call->peer = matched_peer(call->comm, call->peer, status);
    call->tag = matched_tag(call->tag, status);
}

ALWAYS_INLINE void count_blocking_receive(invocation *call)
{
    if (call->peer == INSTR_MPI_NO_PEER)
        return;
    resolve_wildcards(call);
    int64_t bytes = status_bytes(pointer_argument(call, ROLE_STATUS));
    add_message(call, message_of(call, call->peer, call->tag, bytes, true));
}

ALWAYS_INLINE int64_t message_bytes(const invocation *call, enum instr_mpi_role count,
                                    enum instr_mpi_role type)
{
    int64_t partitions = has(call, ROLE_PARTITIONS) ? int_argument(call, ROLE_PARTITIONS) : 1;
    return partitions * bytes_argument(call, count, type);
}

/* A partitioned receive is always filled. For MPI_Isendrecv the buffer's size is only a guess. */
ALWAYS_INLINE bool status_will_say_size(const invocation *call)
{
    static bool warned;
    if (ISENDRECV_HAS_STATUS || !has(call, ROLE_PEER))
        return !has(call, ROLE_PARTITIONS);
    if (!__atomic_exchange_n(&warned, true, __ATOMIC_RELAXED) && instr_mpi_launcher_says_first())
        instr_layer_log(
            INSTR_LOG_WARNING, INSTR_MPI_FAMILY
            " does not say how much MPI_Isendrecv received, so the size of its buffer is counted");
    return false;
}

ALWAYS_INLINE void after_message(invocation *call)
{
    unsigned flags = 0;
    int64_t sent = 0, received = 0;
    if (has(call, ROLE_PEER)) {
        /* A call that also receives shows its source as the peer. */
        int peer = has(call, ROLE_SOURCE) ? world_rank(call->comm, int_argument(call, ROLE_PEER))
                                          : call->peer;
        if (peer != INSTR_MPI_NO_PEER) {
            flags = SLOT_SENDS;
            sent = message_bytes(call, ROLE_COUNT, ROLE_TYPE);
            if (!has_flag(call, ENTRY_PERSISTENT))
                add_message(call,
                            message_of(call, peer, tag_argument(call, ROLE_TAG), sent, false));
        }
    }
    if (has(call, ROLE_STATUS)) {
        count_blocking_receive(call);
    } else if (has(call, ROLE_REQUEST)) {
        if (has(call, ROLE_SOURCE) && call->peer != INSTR_MPI_NO_PEER)
            flags |= SLOT_RECEIVES;
        if (flags & SLOT_RECEIVES && !status_will_say_size(call)) {
            flags |= SLOT_SIZED;
            received = has(call, ROLE_IN_COUNT) ? message_bytes(call, ROLE_IN_COUNT, ROLE_IN_TYPE)
                                                : message_bytes(call, ROLE_COUNT, ROLE_TYPE);
        }
        track_request(call, flags, sent, received);
    }
}

/* The receive that follows is told neither communicator nor source, so remember them. */
ALWAYS_INLINE void after_match(invocation *call)
{
    if (call->peer == INSTR_MPI_NO_PEER || (has(call, ROLE_FLAG) && !int_at(call, ROLE_FLAG, 0)))
        return;
    resolve_wildcards(call);
    instr_word key = handle_key(HANDLE_MESSAGE, handle_at(call, ROLE_MESSAGE, HANDLE_MESSAGE, 0));
    struct instr_mpi_slot *slot = slot_insert(key);
    if (!slot)
        return;
    STORE(slot->comm, call->comm);
    STORE(slot->peer, call->peer);
    STORE(slot->tag, call->tag);
    STORE(slot->flags, 0);
    slot_publish(slot, key);
}

ALWAYS_INLINE void before_matched_receive(invocation *call)
{
    if (!pointer_argument(call, ROLE_MESSAGE))
        return;
    call->held =
        slot_claim(handle_key(HANDLE_MESSAGE, handle_at(call, ROLE_MESSAGE, HANDLE_MESSAGE, 0)),
                   ANY_GENERATION);
    if (call->held) {
        call->comm = call->held->comm;
        call->peer = call->held->peer;
        call->tag = call->held->tag;
    }
}

ALWAYS_INLINE void after_matched_receive(invocation *call, int error)
{
    if (!call->held)
        return;
    if (error != MPI_SUCCESS) {
        slot_restore(call->held);
        return;
    }
    if (has(call, ROLE_STATUS))
        count_blocking_receive(call);
    else
        track_request(call, SLOT_RECEIVES, 0, 0);
    slot_release(call->held);
}

#endif
