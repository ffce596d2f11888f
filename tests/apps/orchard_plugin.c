/* A plugin that reports know nothing about, with known values in every kind of table. */
#include <instr/plugin.h>

static const instr_column harvest[] = {
    {"crates", INSTR_INTEGER, INSTR_SUM, INSTR_HEADLINE, "bytes", "what was picked"},
    {"ladder", INSTR_INTEGER, INSTR_MAX, INSTR_HEADLINE, "rungs", "the longest ladder"},
    {"picking", INSTR_INTEGER, INSTR_SUM, INSTR_HEADLINE, "ns", "how long it took"},
    {"frost", INSTR_INTEGER, INSTR_MIN, INSTR_HEADLINE, NULL, "never measured"},
    {"gossip", INSTR_INTEGER, INSTR_SUM, 0, NULL, "no headline"},
};

static const instr_column trees[] = {
    {"variety", INSTR_STRING, INSTR_KEY, 0, NULL, "its name"},
    {"sunshine", INSTR_INTEGER, INSTR_SUM, INSTR_HEADLINE, "uJ", "energy taken in"},
};

static const instr_column diary[] = {
    {"rain", INSTR_INTEGER, INSTR_LAST, INSTR_HEADLINE, "mm", "a day's rain"},
};

static int start(const instr_host *host)
{
    int64_t rank = host->process->rank;
    instr_table *table =
        host->table(host, &(instr_table_spec){INSTR_TABLE_OF(harvest), INSTR_PER_RANK, "harvest",
                                              "The \033[31mcrop"});
    host->record(table, NULL,
                 (int64_t[]){1024 * (rank + 1), 10 + rank, 250000000, INSTR_NOT_MEASURED, -5});
    table = host->table(
        host, &(instr_table_spec){INSTR_TABLE_OF(trees), INSTR_PER_RANK, "trees", "By variety"});
    host->record(table, NULL, (int64_t[]){host->string("bramley"), 1000000});
    host->record(table, NULL, (int64_t[]){host->string("=cox\033[2J"), 3000000});
    table = host->table(host, &(instr_table_spec){INSTR_TABLE_OF(diary), INSTR_PER_RANK, "diary",
                                                  "The weather", INSTR_LOG_TABLE});
    host->append(table, NULL, 63, (int64_t[]){4 + 2 * rank});
    host->log(host, INSTR_LOG_WARNING, "wasps in the \033[5morchard");
    return 0;
}

const instr_plugin *instr_plugin_entry(void)
{
    static const instr_plugin plugin = {INSTR_PLUGIN_HEADER, .name = "orchard", .start = start};
    return &plugin;
}
