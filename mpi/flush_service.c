#include "flush_service.h"

#include "communicators.h"
#include "thread_state.h"

struct listing {
    const instr_thread *thread;
    struct instr_mpi_awaited *requests;
    int room, count;
};

/* The slot may pass to another handle at any moment, so its key decides what may be followed. */
static enum instr_mpi_progress progress_of(const struct instr_mpi_slot *slot)
{
    instr_word key = __atomic_load_n(&slot->key, __ATOMIC_ACQUIRE);
    instr_word request = key >> KEY_HANDLE_SHIFT;
    unsigned flags = LOAD(slot->flags);
    if (key != (handle_key(HANDLE_REQUEST, request) | SLOT_CLAIMED) || !(flags & SLOT_ACTIVE))
        return PROGRESS_COMPLETE;
    return instr_mpi_request_progress(request);
}

static void list_request(struct listing *listing, const struct instr_mpi_slot *slot, bool alone)
{
    enum instr_mpi_progress progress = progress_of(slot);
    if (progress == PROGRESS_COMPLETE || listing->count++ >= listing->room)
        return;
    const struct instr_communicator *comm = LOAD(slot->comm);
    listing->requests[listing->count - 1] =
        (struct instr_mpi_awaited){.comm = comm ? LOAD(comm->info.id) : 0,
                                   .site = LOAD(slot->site),
                                   .collective = (int64_t)LOAD(slot->collective),
                                   .function = LOAD(slot->function),
                                   .peer = LOAD(slot->peer),
                                   .tag = LOAD(slot->tag),
                                   .receives = LOAD(slot->flags) & SLOT_RECEIVES,
                                   .surely_pending = alone || progress == PROGRESS_PENDING};
}

static void list_claims(const struct instr_mpi_thread *state, void *context)
{
    struct listing *listing = context;
    if (&state->thread->info != listing->thread)
        return;
    int count = __atomic_load_n(&state->claim_count, __ATOMIC_ACQUIRE);
    for (int i = 0; i < count; i++) {
        const struct instr_mpi_slot *slot = LOAD(state->claims[i]);
        if (slot)
            list_request(listing, slot, count == 1);
    }
}

static int awaited(const instr_thread *thread, struct instr_mpi_awaited *requests, int room)
{
    struct listing listing = {thread, requests, room};
    instr_mpi_threads_visit(list_claims, &listing);
    return listing.count;
}

const struct instr_mpi_service instr_mpi_flush_service = {
    .each_communicator = instr_communicators_visit,
    .member = instr_communicator_member,
    .awaited = awaited,
};
