#include "statistics.h"

#include "cells.h"
#include "service.h"

#define HOT static inline __attribute__((always_inline))
#define COLD static __attribute__((noinline))
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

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

/* ---- Finding the cells ----
 * Each cache entry has a neighbour that takes what it evicts, so that two busy call sites that hash
 * alike both stay. */

typedef struct instr_mpi_statistics statistics;
typedef struct instr_mpi_call_cells call_cells;
typedef struct instr_mpi_data_cells data_cells;

/* A call through a pointer may reach several functions from one site. */
HOT uint64_t place_of(int function, uintptr_t site)
{
    return site ^ (uint64_t)function << 52;
}

HOT int64_t id_of(const instr_mpi_comm *comm)
{
    return comm ? comm->id : 0;
}

HOT size_t index_of(uint64_t key)
{
    return (key * 0x9e3779b97f4a7c15u) >> (64 - INSTR_MPI_CACHE_BITS);
}

/* Making a string cell takes a lock, and each new communicator brings every call site here again.
 */
static int64_t remembered_function_cell(int function)
{
    static int64_t cells[1024];
    if ((size_t)function >= sizeof cells / sizeof cells[0])
        return function_cell(host, function);
    if (!instr_cell_get(&cells[function]))
        instr_cell_set(&cells[function], function_cell(host, function));
    return instr_cell_get(&cells[function]);
}

static int64_t *site_row(const instr_thread *thread, int function, uintptr_t site)
{
    int64_t keys[] = {remembered_function_cell(function), site_cell(host, site)};
    return host->row(sites, thread, keys);
}

static int64_t *comm_row(const instr_thread *thread, statistics *own, int64_t id)
{
    return id ? host->row(communicator_calls, thread, &id) : own->unwanted;
}

HOT bool serves_call(const call_cells *cells, uint64_t place, int64_t comm_id)
{
    return cells->place == place && cells->comm_id == comm_id;
}

static const call_cells *find_call_cells(const instr_thread *thread, statistics *own, int function,
                                         uintptr_t site, int64_t comm_id)
{
    uint64_t place = place_of(function, site);
    size_t index = index_of(place + comm_id);
    call_cells *home = &own->calls[index], *neighbour = &own->calls[index ^ 1];
    if (serves_call(home, place, comm_id))
        return home;
    if (serves_call(neighbour, place, comm_id))
        return neighbour;
    if (home->place)
        *neighbour = *home;
    *home = (call_cells){place, comm_id, site_row(thread, function, site),
                         comm_row(thread, own, comm_id)};
    return home;
}

HOT uint64_t shape_of(const instr_mpi_message *data)
{
    int bin = 63 - __builtin_clzll((uint64_t)data->bytes * 2 + 1);
    return (uint64_t)(uint32_t)data->peer << 7 | (unsigned)(bin * 2 + data->received);
}

HOT size_t index_of_data(uint64_t place, int64_t comm_id, uint64_t shape)
{
    return index_of(place + comm_id + (shape << 20));
}

HOT bool serves_data(const data_cells *cells, uint64_t place, int64_t comm_id, uint64_t shape)
{
    return cells->place == place && cells->shape == shape && cells->comm_id == comm_id;
}

static void look_up_data_cells(const instr_thread *thread, statistics *own,
                               const instr_mpi_message *data, data_cells *cells)
{
    const call_cells *rows =
        find_call_cells(thread, own, data->function, data->site, cells->comm_id);
    int64_t lower_bound = data->bytes > 0 ? INT64_C(1) << (63 - __builtin_clzll(data->bytes)) : 0;
    int64_t size_keys[] = {rows->site[SITE_FUNCTION], rows->site[SITE_SITE], lower_bound};
    int64_t peer = data->peer;
    int64_t *peer_row =
        peer == INSTR_MPI_NO_PEER ? own->unwanted : host->row(traffic, thread, &peer);
    cells->site_bytes = &rows->site[SITE_BYTES + data->received];
    cells->comm_bytes = &rows->comm[COMM_BYTES + data->received];
    cells->traffic = &peer_row[data->received ? PEER_RECEIVED : PEER_SENT];
    cells->size_messages = &host->row(sizes, thread, size_keys)[SIZE_MESSAGES];
}

static const data_cells *find_data_cells(const instr_thread *thread, statistics *own,
                                         const instr_mpi_message *data)
{
    uint64_t place = place_of(data->function, data->site), shape = shape_of(data);
    int64_t comm_id = id_of(data->comm);
    size_t index = index_of_data(place, comm_id, shape);
    data_cells *home = &own->data[index], *neighbour = &own->data[index ^ 1];
    if (serves_data(home, place, comm_id, shape))
        return home;
    if (serves_data(neighbour, place, comm_id, shape))
        return neighbour;
    if (home->place)
        *neighbour = *home;
    *home = (data_cells){place, comm_id, shape};
    look_up_data_cells(thread, own, data, home);
    return home;
}

/* ---- Counting ---- */

HOT void add_call(const call_cells *cells, const instr_mpi_call *call)
{
    int64_t time = (int64_t)(call->end - call->start), *site = cells->site, *comm = cells->comm;
    instr_cell_add(&site[SITE_CALLS], 1);
    instr_cell_add(&site[SITE_TIME], time);
    /* Unsigned, INSTR_NOT_MEASURED is above every duration. */
    if (UNLIKELY((uint64_t)time < (uint64_t)instr_cell_get(&site[SITE_MIN])))
        instr_cell_set(&site[SITE_MIN], time);
    if (UNLIKELY(time > instr_cell_get(&site[SITE_MAX])))
        instr_cell_set(&site[SITE_MAX], time);
    instr_cell_add(&comm[COMM_CALLS], 1);
    instr_cell_add(&comm[COMM_TIME], time);
}

/* A message counts for the call that posted it, whichever call completes it. */
HOT void add_message(const data_cells *cells, int64_t bytes)
{
    int64_t *with_peer = cells->traffic;
    instr_cell_add(cells->site_bytes, bytes);
    instr_cell_add(cells->comm_bytes, bytes);
    instr_cell_add(cells->size_messages, 1);
    instr_cell_add(&with_peer[0], 1);
    instr_cell_add(&with_peer[1], bytes);
}

/* What is not in messages belongs to a collective, a one-sided access or a file. Its size in the
 * histogram is what it sent, or else what it received. */
static void add_bulk(const instr_thread *thread, statistics *own, const instr_mpi_call *call,
                     int64_t sent, int64_t received)
{
    instr_mpi_message data = {.comm = call->comm,
                              .site = call->site,
                              .bytes = sent ? sent : received,
                              .function = call->function,
                              .peer = INSTR_MPI_NO_PEER,
                              .received = !sent};
    const data_cells *cells = find_data_cells(thread, own, &data);
    add_message(cells, data.bytes);
    if (sent) {
        instr_cell_add(cells->site_bytes + 1, received);
        instr_cell_add(cells->comm_bytes + 1, received);
    }
}

COLD void count_any_data(const instr_thread *thread, statistics *own, const instr_mpi_call *call)
{
    int64_t rest[] = {call->bytes_sent, call->bytes_received};
    for (int i = 0; i < call->message_count; i++) {
        const instr_mpi_message *message = &call->messages[i];
        add_message(find_data_cells(thread, own, message), message->bytes);
        rest[message->received] -= message->bytes;
    }
    if (rest[0] || rest[1])
        add_bulk(thread, own, call, rest[0], rest[1]);
}

/* The usual case, in a few instructions: one message, like one seen lately. */
HOT bool count_familiar_message(statistics *own, const instr_mpi_call *call)
{
    const instr_mpi_message *message = call->messages;
    if (call->message_count != 1 || message->bytes != call->bytes_sent + call->bytes_received)
        return false;
    uint64_t place = place_of(message->function, message->site), shape = shape_of(message);
    int64_t comm_id = id_of(message->comm);
    const data_cells *cells = &own->data[index_of_data(place, comm_id, shape)];
    if (UNLIKELY(!serves_data(cells, place, comm_id, shape)))
        return false;
    add_message(cells, message->bytes);
    return true;
}

HOT void count_data(const instr_thread *thread, statistics *own, const instr_mpi_call *call)
{
    if ((call->message_count | call->bytes_sent | call->bytes_received) &&
        !count_familiar_message(own, call))
        count_any_data(thread, own, call);
}

COLD void count_unfamiliar_call(const instr_thread *thread, statistics *own,
                                const instr_mpi_call *call)
{
    add_call(find_call_cells(thread, own, call->function, call->site, id_of(call->comm)), call);
    count_data(thread, own, call);
}

/* Calls other functions only as its last step, so that it need not save registers. */
void instr_mpi_statistics_count(const instr_thread *thread, void *state, const instr_mpi_call *call)
{
    statistics *own = state;
    uint64_t place = place_of(call->function, call->site);
    int64_t comm_id = id_of(call->comm);
    const call_cells *cells = &own->calls[index_of(place + comm_id)];
    if (UNLIKELY(!serves_call(cells, place, comm_id))) {
        count_unfamiliar_call(thread, own, call);
        return;
    }
    add_call(cells, call);
    count_data(thread, own, call);
}
