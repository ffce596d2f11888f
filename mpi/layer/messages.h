/* Sends, receives and matched probes. A message is counted as sent when it is posted, and as
 * received when it has arrived. */
#ifndef INSTR_MPI_MESSAGES_H
#define INSTR_MPI_MESSAGES_H

#include "launcher.h"
#include "numbering.h"
#include "records.h"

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
    if (call->entry->family != FAMILY_MATCHED_RECEIVE)
        call->number = count_message(call->comm, call->peer, call->tag, INCOMING, 1);
    call->operation = INSTR_OP_RECEIVE;
    call->phases = BOTH_PHASES;
    call->received = status_bytes(pointer_argument(call, ROLE_STATUS));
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
        instr_layer_log(INSTR_LOG_WARNING, "this MPI does not say how much MPI_Isendrecv received, "
                                           "so the size of its buffer is counted");
    return false;
}

/* A call that also receives has that as its own operation. */
ALWAYS_INLINE void count_send(invocation *call, int peer, int64_t bytes)
{
    int tag = tag_argument(call, ROLE_TAG);
    uint32_t number = count_message(call->comm, peer, tag, OUTGOING, 1);
    if (has(call, ROLE_SOURCE)) {
        instr_mpi_record send =
            operation_of_call(call, INSTR_OP_SEND, phases_of(call), peer, tag, number);
        send.bytes_sent = bytes;
        add_operation(call, call->comm, send);
        return;
    }
    call->operation = INSTR_OP_SEND;
    call->phases = phases_of(call);
    call->number = number;
    call->sent = bytes;
}

ALWAYS_INLINE void track_receive(invocation *call)
{
    unsigned flags = SLOT_RECEIVES;
    int64_t received = 0;
    if (!status_will_say_size(call)) {
        flags |= SLOT_SIZED;
        received = has(call, ROLE_IN_COUNT) ? message_bytes(call, ROLE_IN_COUNT, ROLE_IN_TYPE)
                                            : message_bytes(call, ROLE_COUNT, ROLE_TYPE);
    }
    if (!has_flag(call, ENTRY_PERSISTENT))
        call->number = count_message(call->comm, call->peer, call->tag, INCOMING, 1);
    track_request(call, INSTR_OP_RECEIVE, flags, 0, received);
}

ALWAYS_INLINE void after_message(invocation *call)
{
    int64_t sent = 0;
    bool sends = false;
    if (has(call, ROLE_PEER)) {
        int peer = has(call, ROLE_SOURCE) ? world_rank(call->comm, int_argument(call, ROLE_PEER))
                                          : call->peer;
        sends = peer != INSTR_MPI_NO_PEER;
        sent = sends ? message_bytes(call, ROLE_COUNT, ROLE_TYPE) : 0;
        if (sends && !has_flag(call, ENTRY_PERSISTENT))
            count_send(call, peer, sent);
    }
    if (has(call, ROLE_STATUS))
        count_blocking_receive(call);
    else if (has(call, ROLE_REQUEST) && has(call, ROLE_SOURCE) && call->peer != INSTR_MPI_NO_PEER)
        track_receive(call);
    else if (has(call, ROLE_REQUEST))
        track_request(call, sends && !has(call, ROLE_SOURCE) ? INSTR_OP_SEND : INSTR_OP_NONE, 0,
                      sent, 0);
}

/* Returns whether it found a message. */
ALWAYS_INLINE bool after_probe(invocation *call)
{
    if (call->peer == INSTR_MPI_NO_PEER || (has(call, ROLE_FLAG) && !int_at(call, ROLE_FLAG, 0)))
        return false;
    resolve_wildcards(call);
    call->operation = INSTR_OP_PROBE;
    call->phases = INSTR_RECORD_COMPLETES;
    call->number = call->entry->family == FAMILY_MATCH
                       ? count_message(call->comm, call->peer, call->tag, INCOMING, 1)
                       : next_incoming(call->comm, call->peer, call->tag);
    return true;
}

/* The receive that follows is told neither communicator nor source, so remember them. */
ALWAYS_INLINE void after_match(invocation *call)
{
    if (!after_probe(call))
        return;
    instr_word key = handle_key(HANDLE_MESSAGE, handle_at(call, ROLE_MESSAGE, HANDLE_MESSAGE, 0));
    struct instr_mpi_slot *slot = slot_insert(key);
    if (!slot)
        return;
    STORE(slot->comm, call->comm);
    STORE(slot->peer, call->peer);
    STORE(slot->tag, call->tag);
    STORE(slot->number, call->number);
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
        call->number = call->held->number;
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
        track_request(call, INSTR_OP_RECEIVE, SLOT_RECEIVES, 0, 0);
    slot_release(call->held);
}

#endif
