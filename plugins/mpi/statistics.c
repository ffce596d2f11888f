#include "statistics.h"

#include <instr/service_mpi.h>

enum { SITE_FUNCTION, SITE_SITE, SITE_CALLS, SITE_TIME, SITE_MIN, SITE_MAX, SITE_BYTES };
enum { SIZE_FUNCTION, SIZE_SITE, SIZE_SIZE, SIZE_MESSAGES };
/* Each is a count, then bytes. */
enum { PEER_SENT = 1, PEER_RECEIVED = 3, PEER_PUT = 5, PEER_GOT = 7 };
enum { COMM_COMM, COMM_CALLS, COMM_TIME, COMM_BYTES }; /* BYTES is sent, then received */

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
    {"puts", INSTR_INTEGER, INSTR_SUM, 0, NULL, "one-sided calls that took data to it"},
    {"bytes_put", INSTR_INTEGER, INSTR_SUM, 0, "bytes", "their size"},
    {"gets", INSTR_INTEGER, INSTR_SUM, 0, NULL, "one-sided calls that fetched data from it"},
    {"bytes_got", INSTR_INTEGER, INSTR_SUM, 0, "bytes", "their size"},
};

static const instr_column path_columns[] = {
    {"mpi_function", INSTR_STRING, INSTR_KEY, INSTR_UNFOLDED, NULL, "the MPI function"},
    {"site", INSTR_ADDRESS, INSTR_KEY, 0, NULL, "where it was called"},
    {"stack", INSTR_STACK, INSTR_KEY, 0, NULL, "the call path"},
    {"length", INSTR_INTEGER, INSTR_KEY, 0, "ns", "a call's time, rounded down to a power of two"},
    {"samples", INSTR_INTEGER, INSTR_SUM, 0, NULL, "calls whose path was taken"},
    {"calls", INSTR_INTEGER, INSTR_SUM, 0, NULL, "the calls that they stand for"},
    {"time", INSTR_DURATION, INSTR_SUM, 0, "ns", "the time that they stand for"},
};

static const instr_column comm_columns[] = {
    {"comm", INSTR_INTEGER, INSTR_KEY, 0, NULL, "the communicator's identity"},
    {"calls", INSTR_INTEGER, INSTR_SUM, 0, NULL, "calls on it"},
    {"time", INSTR_DURATION, INSTR_SUM, 0, "ns", "time inside them"},
    {"bytes_sent", INSTR_INTEGER, INSTR_SUM, 0, "bytes", "sent or written"},
    {"bytes_received", INSTR_INTEGER, INSTR_SUM, 0, "bytes", "received or read"},
};

static const instr_host *host;
static instr_table *sites, *sizes, *traffic, *communicator_calls, *paths;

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
                                                    .description = "Traffic by peer", .version = 1,
                                                    .max_rows = 16384});
    communicator_calls = host->table(
        host, &(instr_table_spec){INSTR_TABLE_OF(comm_columns), .name = "communicator_calls",
                                  .description = "MPI calls by communicator", .version = 1,
                                  .max_rows = INSTR_MPI_LASTING_COMMUNICATORS});
    paths = host->table(host, &(instr_table_spec){INSTR_TABLE_OF(path_columns), .name = "paths",
                                                  .description = "MPI calls by call path, sampled",
                                                  .version = 1, .max_rows = 4096});
    return sites && sizes && traffic && communicator_calls && paths ? INSTR_OK : INSTR_ENOMEM;
}

static struct instr_mpi_site_rows rows_of(const instr_thread *thread,
                                          struct instr_mpi_recent_rows *recent,
                                          const instr_mpi_record *record)
{
    uint64_t place = place_of(record);
    struct instr_mpi_site_rows *rows =
        &recent->rows[hash_to_bits(place + record->comm, INSTR_MPI_RECENT_BITS)];
    if (rows->place != place || rows->comm_id != record->comm) {
        int64_t keys[] = {function_cell(host, record->function), site_cell(host, record->site)};
        *rows = (struct instr_mpi_site_rows){
            place, record->comm, host->row(sites, thread, keys),
            record->comm ? host->row(communicator_calls, thread, &record->comm) : NULL};
    }
    return *rows;
}

struct instr_mpi_cells instr_mpi_statistics_find(const instr_thread *thread,
                                                 struct instr_mpi_recent_rows *recent,
                                                 const instr_mpi_record *record)
{
    struct instr_mpi_site_rows rows = rows_of(thread, recent, record);
    struct instr_mpi_cells cells = {rows.site, rows.comm,
                                    .is_call = record->flags & INSTR_RECORD_CALL};
    bool sends = record->operation == INSTR_OP_SEND && record->flags & INSTR_RECORD_POSTS;
    bool receives = record->operation == INSTR_OP_RECEIVE;
    int64_t size = record->bytes_sent ?: record->bytes_received, peer = record->peer;
    if (!sends && !receives && !size)
        return cells;
    int64_t size_keys[] = {rows.site[SITE_FUNCTION], rows.site[SITE_SITE], bin_of(size)};
    cells.size_messages = &host->row(sizes, thread, size_keys)[SIZE_MESSAGES];
    bool accesses = record->operation == INSTR_OP_ACCESS;
    if (peer == INSTR_MPI_NO_PEER || !(sends || receives || accesses))
        return cells;
    int64_t *row = host->row(traffic, thread, &peer);
    if (sends || record->bytes_sent)
        cells.traffic_out = &row[accesses ? PEER_PUT : PEER_SENT];
    if (receives || record->bytes_received)
        cells.traffic_in = &row[accesses ? PEER_GOT : PEER_RECEIVED];
    return cells;
}

static void add_pair(int64_t *cells, int index, int64_t first, int64_t second)
{
    if (!cells)
        return;
    instr_cell_add(&cells[index], first);
    instr_cell_add(&cells[index + 1], second);
}

void instr_mpi_statistics_add(const struct instr_mpi_cells *cells,
                              const struct instr_mpi_amounts *amounts)
{
    if (cells->is_call) {
        add_pair(cells->site, SITE_CALLS, amounts->count, amounts->time);
        add_pair(cells->comm, COMM_CALLS, amounts->count, amounts->time);
        instr_cell_min(&cells->site[SITE_MIN], (int64_t)amounts->shortest);
        instr_cell_max(&cells->site[SITE_MAX], (int64_t)amounts->longest);
    }
    add_pair(cells->site, SITE_BYTES, amounts->sent, amounts->received);
    add_pair(cells->comm, COMM_BYTES, amounts->sent, amounts->received);
    add_pair(cells->traffic_out, 0, amounts->count, amounts->sent);
    add_pair(cells->traffic_in, 0, amounts->count, amounts->received);
    if (cells->size_messages)
        instr_cell_add(cells->size_messages, amounts->count);
}

void instr_mpi_statistics_add_path(const instr_thread *thread, const instr_mpi_record *note)
{
    double ticks = (double)(note->end - note->start);
    /* Rounded at random, so that fractions add up. */
    int64_t calls = (note->weight + (int64_t)hash_to_bits(note->end, 10)) / INSTR_PATH_WEIGHT_ONE;
    host->record(paths, thread,
                 (int64_t[]){function_cell(host, note->function), site_cell(host, note->site),
                             note->stack, bin_of((int64_t)(ticks * 1e9 / host->ticks_per_second())),
                             1, calls,
                             (int64_t)(ticks * (double)note->weight / INSTR_PATH_WEIGHT_ONE)});
}
