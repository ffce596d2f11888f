#include "statistics.h"

#include "cells.h"
#include "service.h"

enum { SITE_FUNCTION, SITE_SITE, SITE_CALLS, SITE_TIME, SITE_MIN, SITE_MAX, SITE_BYTES };
enum { SIZE_FUNCTION, SIZE_SITE, SIZE_SIZE, SIZE_MESSAGES };
enum { PEER_PEER, PEER_SENT, PEER_RECEIVED = PEER_SENT + 2 }; /* each is messages, then bytes */
enum { COMM_COMM, COMM_CALLS, COMM_TIME, COMM_BYTES };        /* BYTES is sent, then received */

static const instr_column site_columns[] = {
    {"function", INSTR_STRING, INSTR_KEY, INSTR_UNFOLDED, NULL, "the MPI function, by its C name"},
    {"site", INSTR_ADDRESS, INSTR_KEY, 0, NULL, "where it was called"},
    {"calls", INSTR_INTEGER, INSTR_SUM, 0, NULL, "calls that returned"},
    {"time", INSTR_DURATION, INSTR_SUM, 0, "ns", "time inside them"},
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

static struct instr_mpi_site_rows rows_of(const instr_thread *thread,
                                          struct instr_mpi_recent_rows *recent, int function,
                                          uintptr_t site, int64_t comm_id)
{
    uint64_t place = place_of(function, site);
    struct instr_mpi_site_rows *rows =
        &recent->rows[hash_to_bits(place + comm_id, INSTR_MPI_RECENT_BITS)];
    if (rows->place != place || rows->comm_id != comm_id) {
        int64_t keys[] = {remembered_function_cell(function), site_cell(host, site)};
        *rows = (struct instr_mpi_site_rows){
            place, comm_id, host->row(sites, thread, keys),
            comm_id ? host->row(communicator_calls, thread, &comm_id) : NULL};
    }
    return *rows;
}

static void find_message_cells(const instr_thread *thread, const int64_t *site_row,
                               const instr_mpi_message *data, struct instr_mpi_cells *cells)
{
    int64_t lower_bound = data->bytes > 0 ? INT64_C(1) << (63 - __builtin_clzll(data->bytes)) : 0;
    int64_t size_keys[] = {site_row[SITE_FUNCTION], site_row[SITE_SITE], lower_bound};
    int64_t peer = data->peer;
    cells->size_messages = &host->row(sizes, thread, size_keys)[SIZE_MESSAGES];
    if (peer != INSTR_MPI_NO_PEER)
        cells->traffic =
            &host->row(traffic, thread, &peer)[data->received ? PEER_RECEIVED : PEER_SENT];
}

struct instr_mpi_cells instr_mpi_statistics_find(const instr_thread *thread,
                                                 struct instr_mpi_recent_rows *recent,
                                                 const instr_mpi_call *call,
                                                 const instr_mpi_message *data, bool only_bytes)
{
    struct instr_mpi_cells cells = {0};
    struct instr_mpi_site_rows rows;
    if (call) {
        rows = rows_of(thread, recent, call->function, call->site, id_of(call->comm));
        cells.site = rows.site;
        cells.comm = rows.comm;
    }
    if (data) {
        rows = rows_of(thread, recent, data->function, data->site, id_of(data->comm));
        cells.site_bytes = &rows.site[SITE_BYTES + data->received];
        cells.comm_bytes = rows.comm ? &rows.comm[COMM_BYTES + data->received] : NULL;
        if (!only_bytes)
            find_message_cells(thread, rows.site, data, &cells);
    }
    return cells;
}

/* The thread and the flush may both be adding. */
static void add(int64_t *cells, int index, int64_t amount)
{
    if (cells)
        __atomic_fetch_add(&cells[index], amount, __ATOMIC_RELAXED);
}

void instr_mpi_statistics_add(const struct instr_mpi_cells *cells, struct instr_mpi_amounts amounts)
{
    add(cells->site, SITE_CALLS, amounts.count);
    add(cells->site, SITE_TIME, amounts.time);
    add(cells->comm, COMM_CALLS, amounts.count);
    add(cells->comm, COMM_TIME, amounts.time);
    add(cells->site_bytes, 0, amounts.bytes);
    add(cells->comm_bytes, 0, amounts.bytes);
    add(cells->size_messages, 0, amounts.count);
    add(cells->traffic, 0, amounts.count);
    add(cells->traffic, 1, amounts.bytes);
}

void instr_mpi_statistics_widen(const struct instr_mpi_cells *cells, int64_t time,
                                int64_t *shortest, int64_t *longest)
{
    instr_cell_min(&cells->site[SITE_MIN], time);
    instr_cell_max(&cells->site[SITE_MAX], time);
    *shortest = instr_cell_get(&cells->site[SITE_MIN]);
    *longest = instr_cell_get(&cells->site[SITE_MAX]);
}
