#include "statistics.h"

#include "cells.h"
#include "service.h"

#define HOT static inline __attribute__((always_inline))
#define COLD static __attribute__((noinline))

enum { SITE_FUNCTION, SITE_SITE, SITE_CALLS, SITE_TIME, SITE_MIN, SITE_MAX, SITE_BYTES };
enum { SIZE_FUNCTION, SIZE_SITE, SIZE_SIZE, SIZE_MESSAGES };
enum { PEER_PEER, PEER_SENT, PEER_RECEIVED = PEER_SENT + 2 }; /* each is messages, then bytes */
enum { COMM_COMM, COMM_CALLS, COMM_TIME, COMM_BYTES };        /* BYTES is sent, then received */

static const instr_column site_columns[] = {
    {"function", INSTR_STRING, INSTR_KEY, INSTR_UNFOLDED, NULL, "the MPI function, by its C name"},
    {"site", INSTR_ADDRESS, INSTR_KEY, 0, NULL, "where it was called"},
    {"calls", INSTR_INTEGER, INSTR_SUM, 0, NULL, "calls that returned"},
    {"time", INSTR_DURATION, INSTR_SUM, INSTR_TIMELINE, "ns", "time inside them"},
    {"min_time", INSTR_DURATION, INSTR_MIN, 0, "ns", "the shortest call"},
    {"max_time", INSTR_DURATION, INSTR_MAX, 0, "ns", "the longest call"},
    {"bytes_sent", INSTR_INTEGER, INSTR_SUM, INSTR_TIMELINE, "bytes", "sent or written"},
    {"bytes_received", INSTR_INTEGER, INSTR_SUM, INSTR_TIMELINE, "bytes",
     "received or read, also if a later wait or test completed it"},
};

static const instr_column size_columns[] = {
    {"function", INSTR_STRING, INSTR_KEY, INSTR_UNFOLDED, NULL, "the MPI function, by its C name"},
    {"site", INSTR_ADDRESS, INSTR_KEY, 0, NULL, "where it was called"},
    {"size", INSTR_INTEGER, INSTR_KEY, INSTR_UNFOLDED, "bytes",
     "the bin's lower bound: 0, 1, 2, 4 and so on"},
    {"messages", INSTR_INTEGER, INSTR_SUM, 0, NULL, "messages, or other calls that moved data"},
};

static const instr_column peer_columns[] = {
    {"peer", INSTR_RANK, INSTR_KEY, 0, NULL, "the other side; -3 for another world"},
    {"messages_sent", INSTR_INTEGER, INSTR_SUM, 0, NULL, "point-to-point messages to it"},
    {"bytes_sent", INSTR_INTEGER, INSTR_SUM, 0, "bytes", "their size"},
    {"messages_received", INSTR_INTEGER, INSTR_SUM, 0, NULL, "point-to-point messages from it"},
    {"bytes_received", INSTR_INTEGER, INSTR_SUM, 0, "bytes", "their size"},
};

static const instr_column comm_columns[] = {
    {"comm", INSTR_INTEGER, INSTR_KEY, 0, NULL, "the communicator's identity"},
    {"calls", INSTR_INTEGER, INSTR_SUM, 0, NULL, "calls on it"},
    {"time", INSTR_DURATION, INSTR_SUM, 0, "ns", "time inside them"},
    {"bytes_sent", INSTR_INTEGER, INSTR_SUM, 0, "bytes", "sent or written"},
    {"bytes_received", INSTR_INTEGER, INSTR_SUM, 0, "bytes", "received or read"},
};

static const instr_host *host;
static instr_table *sites, *sizes, *traffic, *communicator_calls;

int instr_mpi_statistics_start(const instr_host *given)
{
    host = given;
    sites = host->table(host, &(instr_table_spec){INSTR_TABLE_OF(site_columns), .name = "sites",
                                                  .description = "MPI calls by call site",
                                                  .version = 1, .max_rows = 4096});
    sizes = host->table(host, &(instr_table_spec){INSTR_TABLE_OF(size_columns), .name = "sizes",
                                                  .description = "Message sizes by call site",
                                                  .version = 1, .max_rows = 8192});
    traffic = host->table(host, &(instr_table_spec){INSTR_TABLE_OF(peer_columns), .name = "traffic",
                                                    .description = "Point-to-point traffic by peer",
                                                    .version = 1, .max_rows = 16384});
    communicator_calls = host->table(
        host, &(instr_table_spec){INSTR_TABLE_OF(comm_columns), .name = "communicator_calls",
                                  .description = "MPI calls by communicator", .version = 1,
                                  .max_rows = INSTR_MPI_LASTING_COMMUNICATORS});
    return sites && sizes && traffic && communicator_calls ? INSTR_OK : INSTR_ENOMEM;
}

/* ---- Rows ---- */

typedef struct instr_mpi_cached_row cached_row;

/* A cache's entries come in pairs, so that two busy rows that hash alike can both stay. */
HOT cached_row *pair_for(cached_row *cache, int bits, uint64_t key)
{
    return &cache[((key * 0x9e3779b97f4a7c15u) >> (65 - bits)) * 2];
}

HOT bool find_cached(const cached_row *pair, uint64_t key, int64_t **cells)
{
    if (__builtin_expect(pair[0].key != key, 0) && (++pair)->key != key)
        return false;
    *cells = pair->cells;
    return true;
}

static int64_t *remember(cached_row *pair, uint64_t key, int64_t *cells)
{
    pair[1] = pair[0];
    pair[0] = (cached_row){key, cells};
    return cells;
}

/* A call through a pointer may reach several functions from one site. */
HOT uint64_t site_key(int function, uintptr_t site)
{
    return site ^ (uint64_t)function << 52;
}

COLD int64_t *look_up_site(const instr_thread *thread, cached_row *pair, int function,
                           uintptr_t site)
{
    int64_t keys[] = {function_cell(host, function), site_cell(host, site)};
    return remember(pair, site_key(function, site), host->row(sites, thread, keys));
}

HOT int64_t *site_row(const instr_thread *thread, struct instr_mpi_statistics *own, int function,
                      uintptr_t site)
{
    uint64_t key = site_key(function, site);
    cached_row *pair = pair_for(own->sites, INSTR_MPI_SITE_BITS, key);
    int64_t *cells;
    return find_cached(pair, key, &cells) ? cells : look_up_site(thread, pair, function, site);
}

COLD int64_t *look_up(instr_table *table, const instr_thread *thread, cached_row *pair,
                      uint64_t key, int64_t cell)
{
    return remember(pair, key, host->row(table, thread, &cell));
}

/* Identities are hashes already. */
HOT cached_row *comm_pair(struct instr_mpi_statistics *own, const instr_mpi_comm *comm)
{
    return &own->comms[comm->id * 2 & ((1 << INSTR_MPI_COMM_BITS) - 1)];
}

HOT int64_t *comm_row(const instr_thread *thread, struct instr_mpi_statistics *own,
                      const instr_mpi_comm *comm)
{
    int64_t id = comm->id, *cells;
    cached_row *pair = comm_pair(own, comm);
    return find_cached(pair, id, &cells) ? cells
                                         : look_up(communicator_calls, thread, pair, id, id);
}

HOT int64_t *peer_row(const instr_thread *thread, struct instr_mpi_statistics *own, int peer)
{
    uint64_t key = (uint64_t)peer + 1; /* INSTR_MPI_NO_PEER has no row */
    cached_row *pair = pair_for(own->peers, INSTR_MPI_PEER_BITS, key);
    int64_t *cells;
    return find_cached(pair, key, &cells) ? cells : look_up(traffic, thread, pair, key, peer);
}

COLD int64_t *look_up_size(const instr_thread *thread, cached_row *pair, uint64_t key,
                           const int64_t *site, int64_t bytes)
{
    int64_t lower_bound = bytes > 0 ? INT64_C(1) << (63 - __builtin_clzll(bytes)) : 0;
    int64_t keys[] = {site[SITE_FUNCTION], site[SITE_SITE], lower_bound};
    return remember(pair, key, host->row(sizes, thread, keys));
}

HOT int64_t *size_row(const instr_thread *thread, struct instr_mpi_statistics *own,
                      const int64_t *site, int64_t bytes)
{
    uint64_t key = (uintptr_t)site << 6 | __builtin_clzll((uint64_t)bytes * 2 + 1);
    cached_row *pair = pair_for(own->sizes, INSTR_MPI_SIZE_BITS, key);
    int64_t *cells;
    return find_cached(pair, key, &cells) ? cells : look_up_size(thread, pair, key, site, bytes);
}

/* ---- Counting ---- */

/* A message counts for the call that posted it, whichever call completes it. */
HOT void count_message(const instr_thread *thread, struct instr_mpi_statistics *own,
                       const instr_mpi_message *message)
{
    int64_t bytes = message->bytes;
    int direction = message->received;
    int64_t *site = site_row(thread, own, message->function, message->site);
    instr_cell_add(&site[SITE_BYTES + direction], bytes);
    instr_cell_add(&size_row(thread, own, site, bytes)[SIZE_MESSAGES], 1);
    if (message->comm)
        instr_cell_add(&comm_row(thread, own, message->comm)[COMM_BYTES + direction], bytes);
    if (message->peer != INSTR_MPI_NO_PEER) {
        int64_t *pair =
            &peer_row(thread, own, message->peer)[direction ? PEER_RECEIVED : PEER_SENT];
        instr_cell_add(&pair[0], 1);
        instr_cell_add(&pair[1], bytes);
    }
}

COLD void count_bulk(const instr_thread *thread, struct instr_mpi_statistics *own,
                     const instr_mpi_call *call, int64_t sent, int64_t received)
{
    int64_t *site = site_row(thread, own, call->function, call->site);
    instr_cell_add(&site[SITE_BYTES], sent);
    instr_cell_add(&site[SITE_BYTES + 1], received);
    instr_cell_add(&size_row(thread, own, site, sent ? sent : received)[SIZE_MESSAGES], 1);
    if (call->comm) {
        int64_t *comm = comm_row(thread, own, call->comm);
        instr_cell_add(&comm[COMM_BYTES], sent);
        instr_cell_add(&comm[COMM_BYTES + 1], received);
    }
}

/* What is not in messages belongs to a collective, a one-sided access or a file. */
static __attribute__((noinline)) void
count_data(const instr_thread *thread, struct instr_mpi_statistics *own, const instr_mpi_call *call)
{
    int64_t rest[] = {call->bytes_sent, call->bytes_received};
    const instr_mpi_message *message = call->messages, *end = message + call->message_count;
    for (; message < end; message++) {
        count_message(thread, own, message);
        rest[message->received] -= message->bytes;
    }
    if (rest[0] | rest[1])
        count_bulk(thread, own, call, rest[0], rest[1]);
}

HOT void count_call(const instr_thread *thread, struct instr_mpi_statistics *own,
                    const instr_mpi_call *call, int64_t *site, int64_t *comm)
{
    int64_t time = (int64_t)(call->end - call->start);
    instr_cell_add(&site[SITE_CALLS], 1);
    instr_cell_add(&site[SITE_TIME], time);
    /* Unsigned, INSTR_NOT_MEASURED is above every duration. */
    if (__builtin_expect((uint64_t)time < (uint64_t)instr_cell_get(&site[SITE_MIN]), 0))
        instr_cell_set(&site[SITE_MIN], time);
    if (__builtin_expect(time > instr_cell_get(&site[SITE_MAX]), 0))
        instr_cell_set(&site[SITE_MAX], time);
    if (comm) {
        instr_cell_add(&comm[COMM_CALLS], 1);
        instr_cell_add(&comm[COMM_TIME], time);
    }
    if (call->message_count | call->bytes_sent | call->bytes_received)
        count_data(thread, own, call);
}

COLD void count_uncached(const instr_thread *thread, struct instr_mpi_statistics *own,
                         const instr_mpi_call *call)
{
    count_call(thread, own, call, site_row(thread, own, call->function, call->site),
               call->comm ? comm_row(thread, own, call->comm) : NULL);
}

/* Calls nothing but in its last step, so that it saves no registers. */
void instr_mpi_statistics_count(const instr_thread *thread, void *state, const instr_mpi_call *call)
{
    struct instr_mpi_statistics *own = state;
    uint64_t key = site_key(call->function, call->site);
    int64_t *site, *comm = NULL;
    if (find_cached(pair_for(own->sites, INSTR_MPI_SITE_BITS, key), key, &site) &&
        (!call->comm || find_cached(comm_pair(own, call->comm), call->comm->id, &comm)))
        count_call(thread, own, call, site, comm);
    else
        count_uncached(thread, own, call);
}
