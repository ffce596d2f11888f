#include "statistics.h"

#include "schema/mpi.h"

#include <instr/service_mpi.h>

/* Each is a count, then bytes. */

static const instr_column site_columns[] = SCHEMA_COLUMNS(TABLE_MPI_SITES_COLUMNS);
static const instr_column size_columns[] = SCHEMA_COLUMNS(TABLE_MPI_SIZES_COLUMNS);
static const instr_column peer_columns[] = SCHEMA_COLUMNS(TABLE_MPI_TRAFFIC_COLUMNS);
static const instr_column path_columns[] = SCHEMA_COLUMNS(TABLE_MPI_PATHS_COLUMNS);
static const instr_column comm_columns[] = SCHEMA_COLUMNS(TABLE_MPI_COMMUNICATOR_CALLS_COLUMNS);

static const instr_host *host;
static instr_table *sites, *sizes, *traffic, *communicator_calls, *paths;

int instr_mpi_statistics_start(const instr_host *given)
{
    host = given;
    sites = host->table(host, &(instr_table_spec){INSTR_TABLE_OF(site_columns),
                                                  .name = SCHEMA_NAME(TABLE_MPI_SITES),
                                                  .description = "MPI calls by call site",
                                                  .version = 1, .max_rows = 4096});
    sizes = host->table(host, &(instr_table_spec){INSTR_TABLE_OF(size_columns),
                                                  .name = SCHEMA_NAME(TABLE_MPI_SIZES),
                                                  .description = "Message sizes by call site",
                                                  .version = 1, .max_rows = 8192});
    traffic = host->table(host, &(instr_table_spec){INSTR_TABLE_OF(peer_columns),
                                                    .name = SCHEMA_NAME(TABLE_MPI_TRAFFIC),
                                                    .description = "Traffic by peer", .version = 1,
                                                    .max_rows = 16384});
    communicator_calls = host->table(
        host, &(instr_table_spec){INSTR_TABLE_OF(comm_columns),
                                  .name = SCHEMA_NAME(TABLE_MPI_COMMUNICATOR_CALLS),
                                  .description = "MPI calls by communicator", .version = 1,
                                  .max_rows = INSTR_MPI_LASTING_COMMUNICATORS});
    paths = host->table(host, &(instr_table_spec){INSTR_TABLE_OF(path_columns),
                                                  .name = SCHEMA_NAME(TABLE_MPI_PATHS),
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
    int64_t size_keys[] = {rows.site[COL_MPI_SITES_FUNCTION], rows.site[COL_MPI_SITES_SITE],
                           bin_of(size)};
    cells.size_messages = &host->row(sizes, thread, size_keys)[COL_MPI_SIZES_MESSAGES];
    bool accesses = record->operation == INSTR_OP_ACCESS;
    if (peer == INSTR_MPI_NO_PEER || !(sends || receives || accesses))
        return cells;
    int64_t *row = host->row(traffic, thread, &peer);
    if (sends || record->bytes_sent)
        cells.traffic_out = &row[accesses ? COL_MPI_TRAFFIC_PUTS : COL_MPI_TRAFFIC_MESSAGES_SENT];
    if (receives || record->bytes_received)
        cells.traffic_in =
            &row[accesses ? COL_MPI_TRAFFIC_GETS : COL_MPI_TRAFFIC_MESSAGES_RECEIVED];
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
        add_pair(cells->site, COL_MPI_SITES_CALLS, amounts->count, amounts->time);
        add_pair(cells->comm, COL_MPI_COMMUNICATOR_CALLS_CALLS, amounts->count, amounts->time);
        instr_cell_min(&cells->site[COL_MPI_SITES_MIN_TIME], (int64_t)amounts->shortest);
        instr_cell_max(&cells->site[COL_MPI_SITES_MAX_TIME], (int64_t)amounts->longest);
    }
    add_pair(cells->site, COL_MPI_SITES_BYTES_SENT, amounts->sent, amounts->received);
    add_pair(cells->comm, COL_MPI_COMMUNICATOR_CALLS_BYTES_SENT, amounts->sent, amounts->received);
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
