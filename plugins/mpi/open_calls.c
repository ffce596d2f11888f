#include "open_calls.h"

#include "common/mpi_cells.h"
#include "schema/mpi.h"

#include <instr/plugin.h>

#define LOAD(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)

enum { SHOWN_REQUESTS = 32 };

static const instr_column call_columns[] = SCHEMA_COLUMNS(TABLE_MPI_OPEN_CALLS_COLUMNS);
static const instr_column request_columns[] = SCHEMA_COLUMNS(TABLE_MPI_OPEN_REQUESTS_COLUMNS);

static const instr_host *host;
static const struct instr_mpi_service *layer;
static instr_table *open_calls, *open_requests;

int instr_mpi_open_calls_start(const instr_host *given, const struct instr_mpi_service *service)
{
    host = given;
    layer = service;
    open_calls = host->table(
        host,
        &(instr_table_spec){INSTR_TABLE_OF(call_columns), .name = SCHEMA_NAME(TABLE_MPI_OPEN_CALLS),
                            .description = "The MPI call that was open at the last flush",
                            .version = 1, .max_rows = 1});
    open_requests = host->table(
        host, &(instr_table_spec){INSTR_TABLE_OF(request_columns),
                                  .name = SCHEMA_NAME(TABLE_MPI_OPEN_REQUESTS),
                                  .description = "The requests that the open call waits on",
                                  .version = 1, .max_rows = SHOWN_REQUESTS});
    return open_calls && open_requests ? INSTR_OK : INSTR_ENOMEM;
}

struct snapshot {
    struct instr_mpi_awaited call; /* the call itself, in the same terms as a request */
    int64_t duration;
    int request_count;
    struct instr_mpi_awaited requests[SHOWN_REQUESTS];
};

static const struct instr_mpi_awaited nothing = {.peer = INSTR_MPI_NO_PEER,
                                                 .tag = INSTR_MPI_NO_TAG};

/* False if the thread is in no call, or left it while we looked. */
static bool take_snapshot(const instr_thread *thread, struct snapshot *snapshot)
{
    const instr_mpi_call *live = host->mpi_call(thread);
    uint64_t sequence = LOAD(live->sequence);
    int function = LOAD(live->function);
    if (!function)
        return false;
    const instr_mpi_comm *comm = LOAD(live->comm);
    snapshot->call = (struct instr_mpi_awaited){.function = function,
                                                .site = LOAD(live->site),
                                                .peer = LOAD(live->peer),
                                                .tag = LOAD(live->tag),
                                                .comm = comm ? LOAD(comm->id) : 0,
                                                .collective = (int64_t)LOAD(live->collective)};
    uint64_t start = LOAD(live->start), now = host->ticks();
    start += host->suspended_since(start);
    snapshot->duration = now > start ? (int64_t)(now - start) : 0;
    snapshot->request_count = LOAD(live->kind) == INSTR_MPI_WAIT
                                  ? layer->awaited(thread, snapshot->requests, SHOWN_REQUESTS)
                                  : 0;
    return LOAD(live->function) == function && LOAD(live->sequence) == sequence;
}

/* A wait has no peer of its own: it takes that of its first receive, or else its first request. */
static void address_wait(struct snapshot *snapshot, int shown)
{
    const struct instr_mpi_awaited *first = &snapshot->requests[0];
    for (int i = shown - 1; i >= 0; i--)
        if (snapshot->requests[i].receives)
            first = &snapshot->requests[i];
    snapshot->call.peer = first->peer;
    snapshot->call.tag = first->tag;
    snapshot->call.comm = first->comm;
}

static void set_cells(int64_t *row, const int64_t *cells, size_t count)
{
    for (size_t i = 0; i < count; i++)
        instr_cell_set(&row[i], cells[i]);
}

static void record_call(const instr_thread *thread, const struct snapshot *snapshot)
{
    const struct instr_mpi_awaited *call = &snapshot->call;
    int64_t cells[] = {function_cell(host, call->function),
                       site_cell(host, call->site),
                       call->peer,
                       call->tag,
                       call->comm,
                       call->collective,
                       snapshot->duration,
                       snapshot->request_count};
    set_cells(host->row(open_calls, thread, cells), cells, sizeof cells / sizeof cells[0]);
}

static void record_request(const instr_thread *thread, int64_t slot,
                           const struct instr_mpi_awaited *request)
{
    int64_t cells[] = {function_cell(host, request->function),
                       site_cell(host, request->site),
                       request->peer,
                       request->tag,
                       request->comm,
                       request->receives,
                       request->collective,
                       request->surely_pending ? 1 : INSTR_NOT_MEASURED};
    set_cells(host->row(open_requests, thread, &slot) + 1, cells, sizeof cells / sizeof cells[0]);
}

void instr_mpi_open_calls_record(const instr_thread *thread, int *slots_in_use)
{
    struct snapshot snapshot;
    if (!take_snapshot(thread, &snapshot))
        snapshot = (struct snapshot){.call = nothing};
    int shown = snapshot.request_count < SHOWN_REQUESTS ? snapshot.request_count : SHOWN_REQUESTS;
    if (shown > 0)
        address_wait(&snapshot, shown);
    record_call(thread, &snapshot);
    for (int slot = 0; slot < shown || slot < *slots_in_use; slot++)
        record_request(thread, slot, slot < shown ? &snapshot.requests[slot] : &nothing);
    *slots_in_use = shown;
}
