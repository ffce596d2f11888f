/* An instr plugin: counts the MPI calls that took longer than a limit, by function and call site.
 *
 *     cc -shared -fPIC $(pkg-config --cflags instr) slow_calls.c -o slow_calls.so
 *     mpirun -np 2 instr run --plugins ./slow_calls.so --set slow_calls_ms=5 ./app
 */
#include <instr/plugin.h>
#include <stdlib.h>

static const instr_column columns[] = {
    {"function", INSTR_STRING, INSTR_KEY, 0, NULL, "The MPI function"},
    {"site", INSTR_ADDRESS, INSTR_KEY, 0, NULL, "Where it was called"},
    {"calls", INSTR_INTEGER, INSTR_SUM, INSTR_HEADLINE, NULL, "Calls over the limit"},
    {"longest", INSTR_DURATION, INSTR_MAX, INSTR_HEADLINE, NULL, "The slowest of them"},
};

static const instr_host *host;
static instr_table *table;
static uint64_t limit; /* in ticks */

static int start(const instr_host *given)
{
    host = given;
    double milliseconds = strtod(host->option(host, "ms"), NULL);
    if (milliseconds <= 0)
        return host->fail(host, "INSTR_SLOW_CALLS_MS must be a positive number");
    limit = (uint64_t)(milliseconds / 1000 * host->ticks_per_second());
    instr_table_spec spec = {INSTR_TABLE_OF(columns), .name = "sites", .scope = INSTR_PER_THREAD,
                             .description = "Slow MPI calls"};
    table = host->table(host, &spec);
    return 0;
}

static void mpi_call(const instr_thread *thread, void *state, const instr_mpi_call *call)
{
    (void)state;
    if (call->end - call->start < limit)
        return;
    int64_t cells[] = {host->string(host->mpi_function_name(call->function)),
                       host->address(call->site - 1), 1, (int64_t)(call->end - call->start)};
    host->record(table, thread, cells);
}

const instr_plugin *instr_plugin_entry(void)
{
    static const instr_option options[] = {{"ms", "10", "the limit in milliseconds"}, {NULL}};
    static const instr_plugin plugin = {
        INSTR_PLUGIN_HEADER,
        .name = "slow_calls",
        .description = "MPI calls that took longer than a limit",
        .options = options,
        .start = start,
        .mpi_call = mpi_call,
    };
    return &plugin;
}
