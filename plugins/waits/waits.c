/* Records enough to tell waiting from transfer, and who caused it, with no trace and no messages.
 * This file runs after every MPI call; what happens rarely is in record.c. */
#include "record.h"

#include <string.h>

enum { CACHE_BITS = 8, PEER_BITS = 9, PEER_PROBES = 8, COMMUNICATOR_BITS = 5, BLOCK_BITS = 6 };

#define HOT static inline __attribute__((always_inline))

/* The end of a synchronisation. */
struct mark {
    uint64_t time;
    uint64_t idle; /* idle_ticks() then */
};

/* One direction between this rank and a peer. It keeps its slot, or the count would be lost. */
struct link {
    int64_t channel;
    uint64_t messages;
    uint32_t block_hash; /* see message_level */
    uint32_t probed;     /* a probe has stood in for the next message */
    struct mark last;
};

/* Rooted collectives hold back only some ranks, so each kind has its own previous one. */
struct communicator {
    int64_t id;
    struct mark last[INSTR_MPI_COLLECTIVE - INSTR_MPI_ALL_TO_ALL + 1];
};

struct cached_totals {
    uintptr_t site;
    uint64_t class;
    int64_t *cells;
};

struct state {
    uint64_t earlier_calls; /* by the threads that had the index before */
    uint64_t idle;          /* ticks in calls that can wait */
    struct mark all_ranks;  /* the last time that every rank met */
    int64_t posted_bytes;   /* by non-blocking sends since the last call that could wait */
    int posted_peer, posted;
    uint64_t step_start; /* the end of the last collective, receive or wait */
    int step_sampled;    /* set by the signal handler */
    struct thread_record record;
    struct cached_totals totals[1 << CACHE_BITS];
    struct link links[1 << PEER_BITS];
    struct communicator communicators[1 << COMMUNICATOR_BITS];
};

static const instr_host *host;
static int own_rank, ranks;
static uint64_t paused_ticks, pause_start;

HOT unsigned slot_of(uint64_t key, int bits)
{
    return (unsigned)(key * 0x9e3779b97f4a7c15u >> (64 - bits));
}

HOT int size_bin(int64_t bytes)
{
    return bytes > 0 ? 64 - __builtin_clzll((uint64_t)bytes) : 0;
}

HOT uint64_t duration_of(const instr_mpi_call *call)
{
    return call->end > call->start ? call->end - call->start : 0;
}

HOT uint64_t idle_ticks(const struct state *state)
{
    return state->idle + __atomic_load_n(&paused_ticks, __ATOMIC_RELAXED);
}

HOT const struct mark *later(const struct mark *a, const struct mark *b)
{
    return a->time > b->time ? a : b;
}

HOT int is_other_rank(int peer)
{
    return peer >= 0 && peer != own_rank;
}

/* Posting and file access count as the program's own work, for which others may wait. */
HOT int is_idle(int kind)
{
    return kind != INSTR_MPI_POST && kind != INSTR_MPI_FILE_IO;
}

HOT void add_to_totals(const instr_thread *thread, struct state *state, const instr_mpi_call *call,
                       struct call_class class)
{
    uint64_t key = (uint64_t)(uint32_t)(class.members ? class.members : class.peer) << 32 |
                   (uint64_t)(uint16_t)call->function << 16 | class.role << 8 |
                   (unsigned)class.size_bin;
    struct cached_totals *cached = &state->totals[slot_of(key + (call->site << 20), CACHE_BITS)];
    if (__builtin_expect(cached->class != key || cached->site != call->site || !cached->cells, 0))
        *cached = (struct cached_totals){call->site, key, instr_waits_totals(thread, call, class)};

    int64_t duration = (int64_t)duration_of(call);
    instr_cell_add(&cached->cells[CALLS_COUNT], 1);
    instr_cell_add(&cached->cells[CALLS_TIME], duration);
    instr_cell_min(&cached->cells[CALLS_FASTEST], duration);
}

HOT void end_step(const instr_thread *thread, struct state *state, const instr_mpi_call *call)
{
    if (__builtin_expect(__atomic_load_n(&state->step_sampled, __ATOMIC_RELAXED), 0)) {
        __atomic_store_n(&state->step_sampled, 0, __ATOMIC_RELAXED);
        instr_waits_keep_short_step(thread, &state->record, call, state->step_start);
    }
    state->step_start = call->end;
}

static __attribute__((noinline, cold)) void keep(const instr_thread *thread, struct state *state,
                                                 const instr_mpi_call *call,
                                                 struct instance *instance, uint64_t idle_since)
{
    instance->level = instance->level < 63 ? instance->level : 63;
    instance->work = (int64_t)(call->end - instance->since - (idle_ticks(state) - idle_since));
    instance->duration = instance->class.role == ROLE_POST ? 0 : (int64_t)duration_of(call);
    instr_waits_keep(thread, &state->record,
                     instance->class.members ? LOG_COLLECTIVES : LOG_MESSAGES, call, instance);
}

/* Keeps an instance if its level is high enough. The call's time is already in state->idle. */
HOT void offer(const instr_thread *thread, struct state *state, enum instance_log log,
               const instr_mpi_call *call, int64_t channel, uint64_t number, int level,
               struct call_class class, const struct mark *previous)
{
    level += instr_waits_scale(call, previous->time);
    if (__builtin_expect(level >= state->record.rations[log].floor, 0))
        keep(thread, state, call, &(struct instance){channel, number, level, class, previous->time},
             previous->idle);
}

HOT uint64_t identity_of(int64_t channel, uint64_t number)
{
    return (uint64_t)channel * 0xd1342543de82ef95u + number;
}

/* Spread like instr_level_of, at one hash for each block of messages: that picks one of the block
 * for a high level, and the others' levels fall with their distance from it. */
HOT int message_level(struct link *link)
{
    const unsigned mask = (1 << BLOCK_BITS) - 1;
    if (__builtin_expect((link->messages & mask) == 0, 0)) {
        uint64_t identity = identity_of(link->channel, link->messages);
        link->block_hash = (unsigned)instr_level_of(identity) << BLOCK_BITS |
                           slot_of(identity * (identity >> 7 | 1), BLOCK_BITS);
    }
    unsigned distance = (link->messages ^ link->block_hash) & mask;
    return distance ? __builtin_clz(distance) - (32 - BLOCK_BITS)
                    : BLOCK_BITS + (int)(link->block_hash >> BLOCK_BITS);
}

static enum role role_in_collective(const instr_mpi_call *call)
{
    if (call->kind == INSTR_MPI_ALL_TO_ALL)
        return ROLE_ALL;
    if (call->kind == INSTR_MPI_COLLECTIVE || call->peer != own_rank)
        return ROLE_MEMBER;
    return call->kind == INSTR_MPI_ONE_TO_ALL ? ROLE_SOURCE : ROLE_SINK;
}

static __attribute__((noinline)) void on_collective(const instr_thread *thread, struct state *state,
                                                    const instr_mpi_call *call)
{
    const instr_mpi_comm *comm = call->comm;
    if (!comm || comm->size < 2 || call->error)
        return;
    int64_t bytes =
        call->bytes_sent > call->bytes_received ? call->bytes_sent : call->bytes_received;
    struct call_class class = {role_in_collective(call), INSTR_MPI_NO_PEER, comm->size,
                               size_bin(bytes)};
    add_to_totals(thread, state, call, class);
    end_step(thread, state, call);

    struct communicator *known =
        &state->communicators[slot_of((uint64_t)comm->id, COMMUNICATOR_BITS)];
    if (known->id != comm->id)
        *known = (struct communicator){.id = comm->id};
    struct mark *last = &known->last[call->kind - INSTR_MPI_ALL_TO_ALL];
    offer(thread, state, LOG_COLLECTIVES, call, comm->id, call->collective,
          instr_level_of(identity_of(comm->id, call->collective)), class,
          later(later(last, known->last), &state->all_ranks));

    struct mark *ended = class.role == ROLE_ALL && comm->size == ranks ? &state->all_ranks : last;
    *ended = (struct mark){call->end, idle_ticks(state)};
}

HOT struct link *find_link(struct state *state, int64_t channel)
{
    unsigned slot = slot_of((uint64_t)channel, PEER_BITS);
    for (unsigned probe = 0; probe < PEER_PROBES; probe++) {
        struct link *link = &state->links[(slot + probe) % (1 << PEER_BITS)];
        if (__builtin_expect(link->channel == channel, 1))
            return link;
        if (!link->channel) {
            link->channel = channel;
            return link;
        }
    }
    return NULL;
}

/* Both ends count the messages from one rank to another, and so agree on which to keep. A probe
 * does the waiting for the message that it announces, so it is offered in that one's place. */
HOT void on_message(const instr_thread *thread, struct state *state, const instr_mpi_call *call,
                    int peer, int received, struct call_class class, int is_probe)
{
    int64_t from = received ? peer : own_rank, to = received ? own_rank : peer;
    struct link *link = find_link(state, -1 - (from * ranks + to));
    if (!link)
        return;
    if (!received && class.role != ROLE_SEND)
        class.role = ROLE_POST;
    if (!link->probed)
        offer(thread, state, LOG_MESSAGES, call, link->channel, link->messages, message_level(link),
              class, later(&link->last, &state->all_ranks));
    link->probed = is_probe;
    link->messages += !is_probe;
    link->last = (struct mark){call->end, idle_ticks(state)};
}

HOT int join_peers(int peer, int another)
{
    return peer == INSTR_MPI_NO_PEER || peer == another ? another : INSTR_MPI_ANY_PEER;
}

HOT void note_posted(struct state *state, const instr_mpi_message *message)
{
    state->posted_peer =
        state->posted ? join_peers(state->posted_peer, message->peer) : message->peer;
    state->posted_bytes = (state->posted ? state->posted_bytes : 0) + message->bytes;
    state->posted = 1;
}

HOT enum role role_in_exchange(int kind)
{
    return kind == INSTR_MPI_SEND      ? ROLE_SEND
           : kind == INSTR_MPI_RECEIVE ? ROLE_RECEIVE
           : kind == INSTR_MPI_WAIT    ? ROLE_WAIT
                                       : ROLE_POST;
}

HOT struct call_class exchange_class(const instr_mpi_call *call, int kind)
{
    int64_t bytes = kind == INSTR_MPI_SEND ? call->bytes_sent : call->bytes_received;
    return (struct call_class){role_in_exchange(kind), INSTR_MPI_NO_PEER, 0, size_bin(bytes)};
}

HOT void end_exchange(const instr_thread *thread, struct state *state, const instr_mpi_call *call,
                      struct call_class class)
{
    if (class.role == ROLE_POST || class.peer == INSTR_MPI_NO_PEER)
        return;
    add_to_totals(thread, state, call, class);
    state->posted = 0;
    if (class.role != ROLE_SEND)
        end_step(thread, state, call);
}

/* Inlined, so that the commonest kinds and counts get code with no tests of them. */
HOT void exchange(const instr_thread *thread, struct state *state, const instr_mpi_call *call,
                  int kind, int count)
{
    struct call_class class = exchange_class(call, kind);
    for (int i = 0; i < count; i++) {
        const instr_mpi_message *message = &call->messages[i];
        int peer = message->peer, received = message->received;
        if (!is_other_rank(peer))
            continue;
        on_message(thread, state, call, peer, received, class, 0);
        if (kind == INSTR_MPI_POST)
            note_posted(state, message);
        else if (received || kind == INSTR_MPI_SEND)
            class.peer = join_peers(class.peer, peer);
    }
    end_exchange(thread, state, call, class);
}

#define EXCHANGE(name, kind, count)                                                                \
    static __attribute__((noinline)) void name(const instr_thread *thread, struct state *state,    \
                                               const instr_mpi_call *call)                         \
    {                                                                                              \
        exchange(thread, state, call, kind, count);                                                \
    }

EXCHANGE(on_messages, call->kind, call->message_count)
EXCHANGE(on_one_post, INSTR_MPI_POST, 1)
EXCHANGE(on_one_send, INSTR_MPI_SEND, 1)
EXCHANGE(on_one_receive, INSTR_MPI_RECEIVE, 1)
EXCHANGE(on_one_wait, INSTR_MPI_WAIT, 1)

static __attribute__((noinline)) void on_probe(const instr_thread *thread, struct state *state,
                                               const instr_mpi_call *call)
{
    struct call_class class = {ROLE_RECEIVE, call->peer, 0, 0};
    on_message(thread, state, call, call->peer, 1, class, 1);
    end_exchange(thread, state, call, class);
}

/* A wait that received nothing, right after sends were posted, is the rest of those sends. */
static __attribute__((noinline)) void on_sends_done(const instr_thread *thread, struct state *state,
                                                    const instr_mpi_call *call)
{
    add_to_totals(
        thread, state, call,
        (struct call_class){ROLE_SEND, state->posted_peer, 0, size_bin(state->posted_bytes)});
    state->posted = 0;
}

static void on_mpi_call(const instr_thread *thread, void *opaque, const instr_mpi_call *call)
{
    static void (*const on_one[])(const instr_thread *, struct state *,
                                  const instr_mpi_call *) = {[INSTR_MPI_SEND] = on_one_send,
                                                             [INSTR_MPI_RECEIVE] = on_one_receive,
                                                             [INSTR_MPI_POST] = on_one_post,
                                                             [INSTR_MPI_WAIT] = on_one_wait};
    struct state *state = opaque;
    int kind = call->kind, count = call->message_count;
    if (!count && (kind == INSTR_MPI_SEND || kind == INSTR_MPI_POST))
        return;
    if (is_idle(kind))
        state->idle += call->end - call->start;

    if (count) {
        if (count == 1 && !is_other_rank(call->messages->peer))
            return;
        if (count > 1 || kind < INSTR_MPI_SEND || kind > INSTR_MPI_WAIT)
            on_messages(thread, state, call);
        else
            on_one[kind](thread, state, call);
    } else if (kind >= INSTR_MPI_ALL_TO_ALL && kind <= INSTR_MPI_COLLECTIVE) {
        on_collective(thread, state, call);
    } else if (kind == INSTR_MPI_WAIT && state->posted) {
        on_sends_done(thread, state, call);
    } else if (kind == INSTR_MPI_RECEIVE && is_other_rank(call->peer) && !call->error) {
        on_probe(thread, state, call);
    }
}

static void on_sample(const instr_thread *thread, void *opaque, const instr_sample *sample)
{
    struct state *state = opaque;
    const instr_mpi_call *call = host->mpi_call(thread);
    if (!sample->is_time || (call && call->function && is_idle(call->kind)))
        return;
    instr_history_add(&state->record.history,
                      (struct history_entry){sample->time, sample->stack, sample->weight});
    __atomic_store_n(&state->step_sampled, 1, __ATOMIC_RELAXED);
}

static void on_thread_start(const instr_thread *thread, void *opaque)
{
    struct state *state = opaque;
    /* Most threads never call MPI, and leave only old samples, which no later step looks at. */
    uint64_t calls = host->mpi_call(thread)->sequence;
    if (calls != state->earlier_calls)
        memset(state, 0, sizeof *state);
    state->earlier_calls = calls;
    state->step_sampled = 0;
    state->all_ranks = (struct mark){host->ticks(), idle_ticks(state)};
}

static void on_thread_flush(const instr_thread *thread, void *opaque)
{
    (void)thread;
    instr_waits_drained(&((struct state *)opaque)->record);
}

static void on_pause(int paused)
{
    uint64_t now = host->ticks();
    if (!paused && pause_start)
        __atomic_fetch_add(&paused_ticks, now - pause_start, __ATOMIC_RELAXED);
    pause_start = paused ? now : 0;
}

static int start(const instr_host *given)
{
    host = given;
    own_rank = host->process->rank;
    ranks = host->process->ranks;
    return instr_waits_declare(host);
}

const instr_plugin instr_plugin_waits = {
    INSTR_PLUGIN_HEADER,
    .name = "waits",
    .description = "Which ranks wait for which, and what the late ones were running",
    .flags = INSTR_NEEDS_MPI | INSTR_KEEPS_THREAD_STATE,
    .thread_state_size = sizeof(struct state),
    .start = start,
    .pause = on_pause,
    .thread_start = on_thread_start,
    .thread_flush = on_thread_flush,
    .mpi_call = on_mpi_call,
    .sample = on_sample,
};
