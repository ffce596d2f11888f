/* The steps of every measured call. They are compiled once for all functions, in invoke.c, and once
 * more into each fast wrapper, where all but that function's own steps fold away. */
#ifndef INSTR_MPI_MEASURE_H
#define INSTR_MPI_MEASURE_H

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

ALWAYS_INLINE void after_read(invocation *call)
{
    if (has(call, ROLE_STATUS))
        call->received = status_bytes(pointer_argument(call, ROLE_STATUS));
    else
        track_request(call, SLOT_RECEIVES, 0, 0);
}

ALWAYS_INLINE void settle(invocation *call, struct instr_mpi_volume volume)
{
    if (has(call, ROLE_REQUEST))
        track_request(call, 0, volume.sent, volume.received);
    if (!has_flag(call, ENTRY_PERSISTENT)) {
        call->sent = volume.sent;
        call->received = volume.received;
    }
}

ALWAYS_INLINE void after_success(invocation *call)
{
    if (has(call, ROLE_MADE))
        instr_mpi_object_made(COPY_OF(call));
    switch (call->entry->family) {
    case FAMILY_PLAIN:
        settle(call, (struct instr_mpi_volume){0});
        break;
    case FAMILY_MESSAGE:
        after_message(call);
        break;
    case FAMILY_MATCH:
        after_match(call);
        break;
    case FAMILY_READ:
        after_read(call);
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
        instr_mpi_object_after_free(COPY_OF(call), error);
        break;
    default:
        if (LIKELY(error == MPI_SUCCESS))
            after_success(call);
    }
}

/* Between the two groups of an intercommunicator, no rule says who waits for whom. */
ALWAYS_INLINE int kind_of(const invocation *call)
{
    int kind = call->entry->kind;
    bool has_rule = kind == INSTR_MPI_ALL_TO_ALL || kind == INSTR_MPI_ONE_TO_ALL ||
                    kind == INSTR_MPI_ALL_TO_ONE;
    return has_rule && (!call->comm || is_intercommunicator(call->comm)) ? INSTR_MPI_COLLECTIVE
                                                                         : kind;
}

ALWAYS_INLINE void show_address(const invocation *call)
{
    instr_mpi_call *shown = &call->thread->call;
    STORE(shown->kind, kind_of(call));
    STORE(shown->peer, call->peer);
    STORE(shown->tag, call->tag);
    STORE(shown->comm, comm_info(call->comm));
    STORE(shown->collective, call->collective);
}

ALWAYS_INLINE uint64_t read_clock(const invocation *call)
{
    return call->is_fast ? instr_cycle_ticks() : instr_ticks();
}

/* From here on the flush and the sampler see the thread as inside the call. */
ALWAYS_INLINE void show_open(const invocation *call)
{
    instr_mpi_call *shown = &call->thread->call;
    show_address(call);
    STORE(shown->site, call->site);
    STORE(shown->start, read_clock(call));
    __atomic_store_n(&shown->function, call->entry->function, __ATOMIC_RELEASE);
}

ALWAYS_INLINE void show_closed(struct instr_layer_thread *thread)
{
    STORE(thread->call.function, 0);
    __atomic_store_n(&thread->call.sequence, thread->call.sequence + 1, __ATOMIC_RELEASE);
}

/* Moves the call's start past any time in which the process was suspended, and returns it. */
uint64_t instr_mpi_leave_out_suspension(struct instr_layer_thread *thread, uint64_t end)
    __attribute__((visibility("hidden"), cold));

ALWAYS_INLINE void stop_clock(const invocation *call)
{
    struct instr_layer_thread *thread = call->thread;
    uint64_t end = read_clock(call), start = thread->call.start;
    /* The counters of two CPUs may differ by a few ticks. */
    end = end < start ? start : end;
    if (UNLIKELY(end - start >= thread->long_call))
        start = instr_mpi_leave_out_suspension(thread, end);
    STORE(thread->call.end, end);
    STORE(thread->mpi_ticks, thread->mpi_ticks + (end - start));
}

ALWAYS_INLINE void notify(const struct instr_layer_thread *thread, int index)
{
    const struct instr_mpi_observer *observer = &thread->mpi_observers[index];
    observer->observe(&thread->info, observer->state, &thread->call);
}

void instr_mpi_notify_the_rest(const struct instr_layer_thread *thread)
    __attribute__((visibility("hidden")));

ALWAYS_INLINE void report_call(const invocation *call, int error)
{
    struct instr_layer_thread *thread = call->thread;
    instr_mpi_call *shown = &thread->call;
    if (has(call, ROLE_SOURCE) && has(call, ROLE_STATUS)) {
        STORE(shown->peer, call->peer);
        STORE(shown->tag, call->tag);
    }
    if (has_flag(call, ENTRY_NUMBERED))
        STORE(shown->collective, call->collective);
    STORE(shown->bytes_sent, call->sent);
    STORE(shown->bytes_received, call->received);
    STORE(shown->message_count, call->message_count);
    STORE(shown->error, error);
    /* The default plugins get a call instruction each, which the processor predicts better. */
    _Static_assert(INSTR_LEAST_OBSERVERS == 2, "these are called untested");
    notify(thread, 0);
    notify(thread, 1);
    if (UNLIKELY(thread->mpi_observers[INSTR_LEAST_OBSERVERS].observe))
        instr_mpi_notify_the_rest(thread);
}

/* Keeps the books, and reports the call if `recorded`. Even in a pause it is shown as open, since a
 * job may hang there. `frame` is the wrapper's on the stack. */
ALWAYS_INLINE int measure(invocation *call, void *next, uintptr_t frame, bool recorded)
{
    struct instr_layer_thread *thread = call->thread;
    STORE(thread->inside_mpi, frame);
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
        report_call(call, error);
    if (recorded && UNLIKELY(thread->call.sequence >= thread->call_to_time))
        instr_layer_time_call(thread, read_clock(call) - thread->call.end);
    if (!has_flag(call, ENTRY_SILENT))
        show_closed(thread);
    STORE(thread->inside_mpi, 0);
    return error;
}

#endif
