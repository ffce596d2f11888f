/* A plugin that uses every part of the interface. Macros break it in one way each. */
#include <instr/plugin.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

enum {
    START,
    STOP,
    PAUSE,
    THREAD_PAUSE,
    THREAD_START,
    THREAD_STOP,
    THREAD_FLUSH,
    FLUSH,
    REGION_BEGIN,
    REGION_END,
    MPI_CALL,
    SAMPLE,
    HOOKS
};

static const char *const hook_names[HOOKS] = {
    "start",        "stop",  "pause",        "thread_pause", "thread_start", "thread_stop",
    "thread_flush", "flush", "region_begin", "region_end",   "mpi_call",     "sample"};
static const instr_column hook_columns[] = {
    {"hook", INSTR_STRING, INSTR_KEY},
    {"calls", INSTR_INTEGER, INSTR_SUM, INSTR_HEADLINE},
};
static const instr_column message_columns[] = {
    {"peer", INSTR_RANK, INSTR_KEY},
    {"stack", INSTR_STACK, INSTR_KEY},
    {"bytes", INSTR_INTEGER, INSTR_SUM, INSTR_HEADLINE, "bytes"},
};
static const instr_column node_columns[] = {{"answer", INSTR_INTEGER, INSTR_SUM, INSTR_HEADLINE}};

static const instr_host *host;
static instr_table *messages;
static int64_t *hooks[HOOKS];

static void count(int hook)
{
    __atomic_add_fetch(&hooks[hook][1], 1, __ATOMIC_RELAXED);
}

static int start(const instr_host *given)
{
    host = given;
    instr_table *table =
        host->table(host, &(instr_table_spec){INSTR_TABLE_OF(hook_columns), .name = "hooks",
                                              .scope = INSTR_PER_RANK});
#ifdef FAILS_TO_START
    return host->fail(host, "the moon is in the wrong phase");
#endif
    for (int hook = 0; hook < HOOKS; hook++)
        hooks[hook] = host->row(table, NULL, (int64_t[]){host->string(hook_names[hook])});
    messages =
        host->table(host, &(instr_table_spec){INSTR_TABLE_OF(message_columns), .name = "sent"});
    table = host->table(host, &(instr_table_spec){INSTR_TABLE_OF(node_columns), .name = "node",
                                                  .scope = INSTR_PER_NODE});
    host->record(table, NULL, (int64_t[]){strcmp(host->option(host, "answer"), "42") ? 1 : 42});
    count(START);
    return 0;
}

#define COUNTING(name, hook, ...)                                                                  \
    static void name(__VA_ARGS__)                                                                  \
    {                                                                                              \
        count(hook);                                                                               \
    }
#define THREAD const instr_thread *thread, void *state
COUNTING(stop, STOP, void)
COUNTING(pause_all, PAUSE, int paused)
COUNTING(thread_pause, THREAD_PAUSE, THREAD, int paused)
COUNTING(thread_start, THREAD_START, THREAD)
COUNTING(thread_stop, THREAD_STOP, THREAD)
COUNTING(thread_flush, THREAD_FLUSH, THREAD)
COUNTING(flush, FLUSH, void)
COUNTING(region_begin, REGION_BEGIN, THREAD, const instr_region *region)
COUNTING(region_end, REGION_END, THREAD, const instr_region *region)
COUNTING(sample, SAMPLE, THREAD, const instr_sample *taken)

static void mpi_call(THREAD, const instr_mpi_call *call)
{
    count(MPI_CALL);
    if (call->kind != INSTR_MPI_SEND)
        return;
    host->region_begin("after a send");
    host->record(messages, thread,
                 (int64_t[]){call->peer, host->stack(thread, NULL), call->bytes_sent});
    host->region_end("after a send");
}

static int64_t read_microseconds(void *state)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static const instr_option options[] = {{"answer", "0", "what the node table holds"}, {NULL}};
static const instr_counter counters[] = {
    {.name = "microseconds", .unit = "us", .description = "the time", .read = read_microseconds},
    {.name = "read", .unit = "us", .description = "also a raw code", .read = read_microseconds},
    {NULL}};

static struct {
    instr_plugin plugin;
    char from_a_later_release[64];
} descriptor = {{
    INSTR_PLUGIN_HEADER,
    .name = "witness",
    .description = "sees everything",
    .options = options,
    .counters = counters,
    .start = start,
    .stop = stop,
    .pause = pause_all,
    .thread_pause = thread_pause,
    .thread_start = thread_start,
    .thread_stop = thread_stop,
    .thread_flush = thread_flush,
    .flush = flush,
    .region_begin = region_begin,
    .region_end = region_end,
    .mpi_call = mpi_call,
    .sample = sample,
}};

#ifndef HAS_NO_ENTRY
const instr_plugin *instr_plugin_entry(void)
{
#ifdef WRONG_ABI
    descriptor.plugin.abi = 99;
#endif
#ifdef LONGER
    descriptor.plugin.size = sizeof descriptor;
#endif
#ifdef SHORTER
    descriptor.plugin.size = offsetof(instr_plugin, mpi_call);
#endif
    return &descriptor.plugin;
}
#endif
