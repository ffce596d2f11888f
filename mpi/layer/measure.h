/* The steps of every measured call. They are compiled once for all functions, in invoke.c, and once
 * more into each fast wrapper, where all but that function's own steps fold away. */
#ifndef INSTR_MPI_MEASURE_H
#define INSTR_MPI_MEASURE_H

#include "epochs.h"
#include "forward.h"
#include "objects.h"
#include "requests.h"
#include "volume.h"

/* For functions that are not inlined. Were they given the call's own address, the compiler would no
 * longer know its entry, nor keep it in registers. */
#define COPY_OF(call) ((const invocation[]){*(call)})

ALWAYS_INLINE int root_of(const invocation *call)
{
    int root = int_argument(call, ROLE_ROOT);
    if (root == MPI_ROOT && call->comm && is_intercommunicator(call->comm))
        return member_at(&call->comm->local, call->comm->info.rank);
    return world_rank(call->comm, root);
}

/* Works out whom the call is with. */
ALWAYS_INLINE void address_call(invocation *call)
{
    if (has(call, ROLE_SOURCE)) {
        call->peer = world_rank(call->comm, int_argument(call, ROLE_SOURCE));
        call->tag = tag_argument(call, ROLE_SOURCE_TAG);
    } else if (has(call, ROLE_PEER)) {
        call->peer = world_rank(call->comm, int_argument(call, ROLE_PEER));
        if (has(call, ROLE_TAG))
            call->tag = tag_argument(call, ROLE_TAG);
    } else if (has(call, ROLE_ROOT)) {
        call->peer = root_of(call);
    }
    /* MPI forbids two collectives at once on one communicator, so there is one writer. */
    if (has_flag(call, ENTRY_NUMBERED) && call->comm) {
        call->collective = LOAD(call->comm->collectives) + 1;
        STORE(call->comm->collectives, call->collective);
    }
}

ALWAYS_INLINE void before_free(invocation *call)
{
    call->held = instr_mpi_object_before_free(COPY_OF(call));
    if (call->held)
        call->comm = call->held->comm;
}

ALWAYS_INLINE void before_call(invocation *call)
{
    if (!has(call, ROLE_REQUESTS) && has(call, ROLE_STATUS))
        require_status(call, ROLE_STATUS);
    if (call->entry->family == FAMILY_MATCHED_RECEIVE)
        before_matched_receive(call);
    else if (call->entry->family == FAMILY_FREE)
        before_free(call);
    address_call(call);
}

/* Between the two groups of an intercommunicator, no rule says who waits for whom. */
ALWAYS_INLINE int kind_on(const struct instr_communicator *comm, int kind)
{
    bool has_rule = kind == INSTR_MPI_ALL_TO_ALL || kind == INSTR_MPI_ONE_TO_ALL ||
                    kind == INSTR_MPI_ALL_TO_ONE;
    return has_rule && (!comm || is_intercommunicator(comm)) ? INSTR_MPI_COLLECTIVE : kind;
}

/* For a call that is no message. */
ALWAYS_INLINE int operation_of(const invocation *call)
{
    enum instr_mpi_family family = call->entry->family;
    if (family == FAMILY_NEIGHBOR_ALLGATHER || family == FAMILY_NEIGHBOR_ALLTOALL)
        return INSTR_OP_NEIGHBORS;
    int kind = kind_on(call->comm, call->entry->blocking_kind);
    if (has_flag(call, ENTRY_NUMBERED))
        return kind == INSTR_MPI_ALL_TO_ALL   ? INSTR_OP_ALL_TO_ALL
               : kind == INSTR_MPI_ONE_TO_ALL ? INSTR_OP_ONE_TO_ALL
               : kind == INSTR_MPI_ALL_TO_ONE ? INSTR_OP_ALL_TO_ONE
                                              : INSTR_OP_COLLECTIVE;
    if (kind != INSTR_MPI_ONE_SIDED || family == FAMILY_PLAIN ||
        (has(call, ROLE_PEER) && call->peer == INSTR_MPI_NO_PEER))
        return INSTR_OP_NONE;
    return family == FAMILY_FLUSH    ? INSTR_OP_FLUSH
           : family == FAMILY_LOCK   ? INSTR_OP_LOCK
           : family == FAMILY_UNLOCK ? INSTR_OP_UNLOCK
                                     : INSTR_OP_ACCESS;
}

ALWAYS_INLINE void settle(invocation *call, struct instr_mpi_volume volume)
{
    int operation = operation_of(call);
    call->number = (uint32_t)call->collective;
    if (has(call, ROLE_REQUEST))
        track_request(call, operation, 0, volume.sent, volume.received);
    if (has_flag(call, ENTRY_PERSISTENT))
        return;
    call->operation = operation;
    call->phases = operation ? phases_of(call) : 0;
    call->sent = volume.sent;
    call->received = volume.received;
}

ALWAYS_INLINE void after_read(invocation *call)
{
    call->number = (uint32_t)call->collective;
    call->operation = operation_of(call);
    call->phases = call->operation ? phases_of(call) : 0;
    if (has(call, ROLE_STATUS))
        call->received = status_bytes(pointer_argument(call, ROLE_STATUS));
    else
        track_request(call, call->operation ?: INSTR_OP_RECEIVE, SLOT_RECEIVES, 0, 0);
}

/* Members that need share no parent can only be matched on what they have made. */
ALWAYS_INLINE void after_making(invocation *call)
{
    const struct instr_communicator *made = instr_mpi_object_made(COPY_OF(call));
    if (made && call->entry->family == FAMILY_ASSEMBLE)
        add_operation(
            call, made,
            operation_of_call(call, INSTR_OP_COLLECTIVE, BOTH_PHASES, INSTR_MPI_NO_PEER, 0, 1));
}

ALWAYS_INLINE void after_success(invocation *call)
{
    if (has(call, ROLE_MADE))
        after_making(call);
    switch (call->entry->family) {
    case FAMILY_PLAIN:
    case FAMILY_FLUSH:
    case FAMILY_LOCK:
    case FAMILY_UNLOCK:
        settle(call, (struct instr_mpi_volume){0});
        break;
    case FAMILY_MESSAGE:
        after_message(call);
        break;
    case FAMILY_PROBE:
        after_probe(call);
        break;
    case FAMILY_INQUIRE:
        after_inquiry(call);
        break;
    case FAMILY_MATCH:
        after_match(call);
        break;
    case FAMILY_READ:
        after_read(call);
        break;
    case FAMILY_BEGIN_EXPOSURE:
    case FAMILY_END_EXPOSURE:
    case FAMILY_BEGIN_ACCESS:
    case FAMILY_END_ACCESS:
        instr_mpi_epoch_changed(COPY_OF(call));
        break;
    case FAMILY_RENAME:
        instr_mpi_object_renamed(COPY_OF(call));
        break;
    default:
        settle(call, instr_mpi_volume_of(COPY_OF(call)));
    }
}

ALWAYS_INLINE void after_call(invocation *call, int error)
{
    /* A rank whose arguments were refused has not taken part. */
    if (UNLIKELY(error != MPI_SUCCESS) && call->collective) {
        STORE(call->comm->collectives, call->collective - 1);
        call->collective = 0;
    }
    switch (call->entry->family) {
    case FAMILY_COMPLETE:
        after_completion(call, error);
        break;
    case FAMILY_START:
        after_start(call, error);
        break;
    case FAMILY_FREE_REQUEST:
        release_vanished(call);
        break;
    case FAMILY_MATCHED_RECEIVE:
        after_matched_receive(call, error);
        break;
    case FAMILY_FREE:
        if (error == MPI_SUCCESS)
            settle(call, (struct instr_mpi_volume){0});
        instr_mpi_object_after_free(COPY_OF(call), error);
        break;
    default:
        if (LIKELY(error == MPI_SUCCESS))
            after_success(call);
    }
}

ALWAYS_INLINE void show_address(const invocation *call)
{
    instr_mpi_call *shown = &call->thread->call;
    STORE(shown->kind, kind_on(call->comm, call->entry->kind));
    STORE(shown->peer, call->peer);
    STORE(shown->tag, call->tag);
    STORE(shown->comm, comm_info(call->comm));
    STORE(shown->collective, call->collective);
}

ALWAYS_INLINE uint64_t read_clock(const invocation *call)
{
    return call->is_fast ? instr_cycle_ticks() : instr_ticks();
}

/* The CPU reads its counter ahead of unfinished work, which adds up to some 100 ns to a call. That
 * would be most of a test's time, and a program may test after every small piece of work. */
ALWAYS_INLINE void finish_earlier_work(void)
{
#if defined(__x86_64__)
    __asm__ volatile("lfence" ::: "memory");
#elif defined(__aarch64__)
    __asm__ volatile("isb" ::: "memory");
#endif
}

/* From here on the flush and the sampler see the thread as inside the call. */
ALWAYS_INLINE void show_open(invocation *call)
{
    instr_mpi_call *shown = &call->thread->call;
    show_address(call);
    STORE(shown->site, call->site);
    if (call->entry->kind == INSTR_MPI_POLL)
        finish_earlier_work();
    call->start = read_clock(call);
    if (call->is_recorded &&
        UNLIKELY(call->start - shown->end >= LOAD(call->thread->long_interval)))
        call->start = instr_layer_note_gap(call->thread, call->start);
    STORE(shown->start, call->start);
    __atomic_store_n(&shown->function, call->entry->function, __ATOMIC_RELEASE);
}

ALWAYS_INLINE void show_closed(struct instr_layer_thread *thread)
{
    STORE(thread->call.function, 0);
    __atomic_store_n(&thread->call.sequence, thread->call.sequence + 1, __ATOMIC_RELEASE);
}

ALWAYS_INLINE void stop_clock(invocation *call)
{
    struct instr_layer_thread *thread = call->thread;
    uint64_t end = read_clock(call), start = thread->call.start;
    /* The counters of two CPUs may differ by a few ticks. */
    end = end < start ? start : end;
    if (UNLIKELY(end - start >= LOAD(thread->long_interval) || end >= thread->next_path))
        start = instr_layer_note_call(thread, end);
    STORE(thread->call.end, end);
    STORE(thread->mpi_ticks, thread->mpi_ticks + (end - start));
    call->start = start;
    call->end = end;
}

ALWAYS_INLINE void record_call(const invocation *call, int error)
{
    struct instr_layer_thread *thread = call->thread;
    if (!call->is_fast) {
        STORE(thread->call.peer, call->peer);
        STORE(thread->call.tag, call->tag);
        STORE(thread->call.collective, call->collective);
        STORE(thread->call.error, error);
    }
    instr_mpi_record own =
        operation_of_call(call, call->operation, call->phases | INSTR_RECORD_CALL, call->peer,
                          call->tag, call->number);
    own.end = call->end;
    own.bytes_sent = call->sent;
    own.bytes_received = call->received;
    if (has(call, ROLE_LOCK_TYPE))
        own.tag = error == MPI_SUCCESS && int_argument(call, ROLE_LOCK_TYPE) == MPI_LOCK_EXCLUSIVE;
    instr_mpi_record *record = fill_record(call, call->comm, own);
    if (UNLIKELY(thread->call.sequence >= thread->call_to_time))
        instr_layer_time_call(thread, read_clock(call) - call->end);
    instr_layer_commit(thread, record);
}

/* Keeps the books, and reports the call if `recorded`. Even in a pause it is shown as open, since a
 * job may hang there. `frame` is the wrapper's on the stack. */
ALWAYS_INLINE int measure(invocation *call, void *next, uintptr_t frame, bool recorded)
{
    struct instr_layer_thread *thread = call->thread;
    STORE(thread->inside_mpi, frame);
    if (UNLIKELY(call->site - thread->native_low >= thread->native_size))
        call->site = instr_layer_site(thread, call->site);
    call->is_recorded = recorded;
    call->peer = INSTR_MPI_NO_PEER;
    call->tag = INSTR_MPI_NO_TAG;
    before_call(call);
    if (!has_flag(call, ENTRY_SILENT))
        show_open(call);
    /* On the call's clock, or a long list would pass for the program's own work. */
    if (has(call, ROLE_REQUESTS))
        save_requests(call);

    int error = forward(call, next);

    if (has(call, ROLE_REQUESTS))
        forget_saved_requests(call->state);
    if (recorded)
        stop_clock(call);
    if (has(call, ROLE_OBJECT) && !call->comm && error == MPI_SUCCESS) {
        call->comm = instr_mpi_object_adopt(COPY_OF(call));
        address_call(call);
        show_address(call);
    }
    after_call(call, error);
    if (recorded)
        record_call(call, error);
    if (!has_flag(call, ENTRY_SILENT))
        show_closed(thread);
    STORE(thread->inside_mpi, 0);
    return error;
}

#endif
