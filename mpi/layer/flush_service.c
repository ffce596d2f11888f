#include "flush_service.h"

#include "communicators.h"
#include "thread_state.h"

struct listing {
    const instr_thread *thread;
    struct instr_mpi_awaited *requests;
    int room, count;
};

/* The slot has only the low half of the number. */
static int64_t collective_of(const struct instr_mpi_slot *slot,
                             const struct instr_communicator *comm)
{
    if (!comm || LOAD(slot->flags) & SLOT_PERSISTENT || !is_collective(LOAD(slot->operation)))
        return 0;
    uint64_t latest = LOAD(comm->collectives);
    return (int64_t)(latest - (uint32_t)(latest - LOAD(slot->number)));
}

static void list_request(struct listing *listing, instr_word request, bool alone)
{
    const struct instr_mpi_slot *slot =
        request_is_trivial(request) ? NULL
                                    : instr_mpi_slot_find(handle_key(HANDLE_REQUEST, request));
    unsigned flags = slot ? LOAD(slot->flags) : 0;
    enum instr_mpi_progress progress =
        flags & SLOT_ACTIVE ? instr_mpi_request_progress(request) : PROGRESS_COMPLETE;
    if (progress == PROGRESS_COMPLETE || listing->count++ >= listing->room)
        return;
    const struct instr_communicator *comm = LOAD(slot->comm);
    listing->requests[listing->count - 1] = (struct instr_mpi_awaited){
        .comm = comm ? LOAD(comm->info.id) : 0,
        .site = LOAD(slot->site),
        .collective = collective_of(slot, comm),
        .function = LOAD(slot->function),
        .peer = LOAD(slot->peer),
        .tag = is_collective(LOAD(slot->operation)) ? INSTR_MPI_NO_TAG : LOAD(slot->tag),
        .receives = flags & SLOT_RECEIVES,
        .surely_pending = alone || progress == PROGRESS_PENDING};
}

static void list_saved(const struct instr_mpi_thread *state, void *context)
{
    struct listing *listing = context;
    if (&state->thread->info != listing->thread)
        return;
    int count = __atomic_load_n(&state->saved_count, __ATOMIC_ACQUIRE);
    for (int i = 0; i < count; i++)
        list_request(listing, word_of_request(LOAD(state->saved[i])), count == 1);
}

static int awaited(const instr_thread *thread, struct instr_mpi_awaited *requests, int room)
{
    struct listing listing = {thread, requests, room};
    instr_mpi_threads_visit(list_saved, &listing);
    return listing.count;
}

const struct instr_mpi_service instr_mpi_flush_service = {
    .each_communicator = instr_communicators_visit,
    .member = instr_communicator_member,
    .awaited = awaited,
};
