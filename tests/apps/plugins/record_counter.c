/* A plugin that counts the MPI records it is given, by function, operation and flags. */
#include <instr/plugin.h>

static const instr_column columns[] = {
    {"function", INSTR_STRING, INSTR_KEY, 0, NULL, "The call, or the one that posted it"},
    {"operation", INSTR_INTEGER, INSTR_KEY, 0, NULL, "An instr_mpi_operation"},
    {"flags", INSTR_INTEGER, INSTR_KEY, 0, NULL, "instr_mpi_record_flags"},
    {"records", INSTR_INTEGER, INSTR_SUM, 0, NULL, "How many there were"},
    {"sent", INSTR_INTEGER, INSTR_SUM, 0, "bytes", "What they sent"},
    {"received", INSTR_INTEGER, INSTR_SUM, 0, "bytes", "What they received"},
    {"tags", INSTR_INTEGER, INSTR_SUM, 0, NULL, "The sum of their tags"},
    {"batch", INSTR_INTEGER, INSTR_MAX, 0, NULL, "The longest batch that held one"},
    {"disorder", INSTR_INTEGER, INSTR_SUM, 0, NULL, "Those not of the call that was next"},
};

static const instr_host *host;
static instr_table *table;

static int start(const instr_host *given)
{
    host = given;
    table = host->table(host, &(instr_table_spec){INSTR_TABLE_OF(columns), .name = "records"});
    return 0;
}

static void mpi_records(const instr_thread *thread, void *state, const instr_mpi_record *records,
                        size_t count, int is_flush)
{
    uint16_t *calls = state;
    (void)is_flush;
    for (const instr_mpi_record *record = records; record < records + count; record++) {
        if (record->operation >= INSTR_OP_BLOCKED)
            continue;
        host->record(table, thread,
                     (int64_t[]){host->string(host->mpi_function_name(record->function)),
                                 record->operation, record->flags, 1, record->bytes_sent,
                                 record->bytes_received, record->tag, (int64_t)count,
                                 record->sequence != *calls});
        *calls += record->flags & INSTR_RECORD_CALL;
    }
}

const instr_plugin *instr_plugin_entry(void)
{
    static const instr_plugin plugin = {
        INSTR_PLUGIN_HEADER, .name = "record_counter",   .thread_state_size = sizeof(uint16_t),
        .start = start,      .mpi_records = mpi_records,
    };
    return &plugin;
}
