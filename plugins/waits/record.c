#include "record.h"

enum {
    INSTANCE_ROWS = 320,
    SAMPLE_ROWS = 4096,
    SHORT_STEP_ROWS = 1024,
    CALL_ROWS = 2048,
    /* A thread's buffer holds a little more than this between two flushes. */
    UNDRAINED_ROWS = 900,
    /* Once a log has filled, an instance stands for at least this part of a second. */
    INSTANCES_PER_SECOND = 256,
    SHORT_STEPS_PER_SECOND = 400,
    CACHED_FUNCTIONS = 1024,
};

#define CLASS_COLUMNS(merge)                                                                       \
    {"function", INSTR_STRING, merge, 0, NULL, "the MPI function"},                                \
        {"site", INSTR_ADDRESS, merge, 0, NULL, "where it was called"},                            \
        {"role", INSTR_STRING, merge, 0, NULL, "the call's part in the exchange"},                 \
        {"members", INSTR_INTEGER, merge, 0, NULL, "ranks in the collective; 0 for messages"},     \
    {                                                                                              \
        "size", INSTR_INTEGER, merge, 0, "bytes", "bytes moved, rounded down to a power of two"    \
    }

#define IDENTITY_COLUMNS                                                                           \
    {"channel", INSTR_INTEGER, INSTR_LAST,                                                         \
     0,         NULL,          "a communicator's id, or -1 - (sender * ranks + receiver)"},        \
    {                                                                                              \
        "number", INSTR_INTEGER, INSTR_LAST, 0, NULL, "its number on the channel, on every rank"   \
    }

static const instr_column call_columns[] = {
    CLASS_COLUMNS(INSTR_KEY),
    {"peer", INSTR_RANK, INSTR_KEY, 0, NULL, "the other side; negative if none or several"},
    {"calls", INSTR_INTEGER, INSTR_SUM, 0, NULL, "calls"},
    {"time", INSTR_DURATION, INSTR_SUM, 0, "ns", "time in them"},
    {"fastest", INSTR_DURATION, INSTR_MIN, 0, "ns", "the shortest of them"},
};

static const instr_column instance_columns[] = {
    IDENTITY_COLUMNS,
    CLASS_COLUMNS(INSTR_LAST),
    {"before", INSTR_DURATION, INSTR_LAST, 0, "ns", "from the previous synchronisation to here"},
    {"work", INSTR_DURATION, INSTR_LAST, 0, "ns", "the part of that outside calls that can wait"},
    {"duration", INSTR_DURATION, INSTR_LAST, 0, "ns", "time in the call; 0 for a posted send"},
    {"sampled", INSTR_INTEGER, INSTR_LAST, 0, "ns", "the weight of its rows in waits/samples"},
    {"scale", INSTR_INTEGER, INSTR_LAST, 0, NULL, "the part of its level due to its length"},
    {"floor", INSTR_INTEGER, INSTR_LAST, 0, NULL, "the lowest level being written at the time"},
};

static const instr_column sample_columns[] = {
    IDENTITY_COLUMNS,
    {"stack", INSTR_STACK, INSTR_LAST, 0, NULL, "what ran since the previous synchronisation"},
    {"weight", INSTR_INTEGER, INSTR_LAST, 0, "ns", "CPU time that it stands for"},
};

static const instr_column short_step_columns[] = {
    {"function", INSTR_STRING, INSTR_LAST, 0, NULL, "the MPI call that ended the step"},
    {"site", INSTR_ADDRESS, INSTR_LAST, 0, NULL, "where it was called"},
    {"duration", INSTR_DURATION, INSTR_LAST, 0, "ns", "time in that call"},
    {"stack", INSTR_STACK, INSTR_LAST, 0, NULL, "what ran in the step"},
    {"weight", INSTR_INTEGER, INSTR_LAST, 0, "ns", "CPU time that it stands for"},
};

static const instr_host *host;
static instr_table *calls, *samples, *short_steps, *logs[LOG_COUNT];
static uint64_t short_step_ticks, least_span; /* so that a call needs no floating point */
static int64_t role_cells[ROLE_COUNT], function_cells[CACHED_FUNCTIONS];

#define LOG_OF(columns, rows, table, text)                                                         \
    &(instr_table_spec)                                                                            \
    {                                                                                              \
        INSTR_TABLE_OF(columns), .scope = INSTR_PER_THREAD, .name = (table),                       \
                                 .description = (text), .flags = INSTR_LOG_TABLE, .version = 1,    \
                                 .max_rows = (rows)                                                \
    }

int instr_waits_declare(const instr_host *given)
{
    host = given;
    short_step_ticks = (uint64_t)host->ticks_per_second() / SHORT_STEPS_PER_SECOND;
    least_span = (uint64_t)host->ticks_per_second() / INSTANCES_PER_SECOND;
    for (int role = 0; role < ROLE_COUNT; role++)
        role_cells[role] = host->string(role_name(role));

    const instr_table_spec call_spec = {
        INSTR_TABLE_OF(call_columns),
        .scope = INSTR_PER_THREAD,
        .name = "calls",
        .description = "Totals of the MPI calls that can wait for another rank",
        .version = 1,
        .max_rows = CALL_ROWS,
    };
    calls = host->table(host, &call_spec);
    logs[LOG_COLLECTIVES] =
        host->table(host, LOG_OF(instance_columns, INSTANCE_ROWS, "collectives",
                                 "Some blocking collectives, the same ones on every member"));
    logs[LOG_MESSAGES] = host->table(host, LOG_OF(instance_columns, INSTANCE_ROWS, "messages",
                                                  "Some messages, the same ones at both ends"));
    samples = host->table(host, LOG_OF(sample_columns, SAMPLE_ROWS, "samples",
                                       "What ran before those collectives and messages"));
    short_steps = host->table(
        host, LOG_OF(short_step_columns, SHORT_STEP_ROWS, "short_steps",
                     "Samples shortly before a call that can wait, with that call's time"));
    if (!calls || !short_steps || !logs[LOG_COLLECTIVES] || !logs[LOG_MESSAGES] || !samples)
        return host->fail(host, "there is no room for its tables; drop another plugin");
    return 0;
}

static int64_t function_cell(int function)
{
    int64_t *cached = (unsigned)function < CACHED_FUNCTIONS ? &function_cells[function] : NULL;
    int64_t cell = cached ? instr_cell_get(cached) : 0;
    if (cell)
        return cell;
    const char *name = host->mpi_function_name(function);
    cell = host->string(name ? name : "");
    if (cached)
        instr_cell_set(cached, cell);
    return cell;
}

static int64_t site_cell(const instr_mpi_call *call)
{
    return call->site ? host->address(call->site - 1) : 0;
}

/* Fills the cells of CLASS_COLUMNS, and returns the one after them. */
static int64_t *put_class(int64_t *cell, const instr_mpi_call *call, struct call_class class)
{
    *cell++ = function_cell(call->function);
    *cell++ = site_cell(call);
    *cell++ = role_cells[class.role];
    *cell++ = class.members;
    *cell++ = class.size_bin ? (int64_t)1 << (class.size_bin - 1) : 0;
    return cell;
}

int64_t *instr_waits_totals(const instr_thread *thread, const instr_mpi_call *call,
                            struct call_class class)
{
    int64_t keys[CALLS_KEYS];
    *put_class(keys, call, class) = class.peer;
    return host->row(calls, thread, keys);
}

/* The log thins itself only when it is drained. Following it here spares the buffer meanwhile. */
static void count_row(struct ration *ration, int level, int logs_floor)
{
    ration->by_level[level]++;
    if (++ration->kept > INSTANCE_ROWS) {
        int least_floor = 63 - __builtin_clzll(least_span | 1);
        if (logs_floor < least_floor)
            logs_floor = least_floor;
    }
    while (ration->floor < 63 && (ration->kept > INSTANCE_ROWS || ration->floor < logs_floor))
        ration->kept -= ration->by_level[ration->floor++];
}

/* Returns the weight logged, or INSTR_NOT_MEASURED if the samples had to be left out. */
static int64_t keep_samples(const instr_thread *thread, struct thread_record *record,
                            const struct instance *instance, int limit)
{
    /* Room for the most is asked of all, or only instances with few samples would get through. */
    if (instance->level < host->kept_level(samples) ||
        __atomic_load_n(&record->undrained_samples, __ATOMIC_RELAXED) + HISTORY_DRAWS > limit)
        return INSTR_NOT_MEASURED;

    struct history_entry summary[HISTORY_DRAWS];
    size_t count = instr_history_summarise(&record->history, instance->since, summary);
    __atomic_fetch_add(&record->undrained_samples, (int)count, __ATOMIC_RELAXED);
    int64_t weight = 0;
    for (size_t i = 0; i < count; i++) {
        int64_t cells[] = {instance->channel, (int64_t)instance->number, summary[i].stack,
                           summary[i].weight};
        host->append(samples, thread, instance->level, cells);
        weight += summary[i].weight;
    }
    return weight;
}

void instr_waits_keep(const instr_thread *thread, struct thread_record *record,
                      enum instance_log log, const instr_mpi_call *call,
                      const struct instance *instance)
{
    struct ration *ration = &record->rations[log];
    if (__atomic_load_n(&ration->undrained, __ATOMIC_RELAXED) < UNDRAINED_ROWS) {
        __atomic_fetch_add(&ration->undrained, 1, __ATOMIC_RELAXED);
        /* Every peer's messages repeat the same samples, so they leave room for collectives. */
        int sample_limit = log == LOG_MESSAGES ? UNDRAINED_ROWS * 2 / 3 : UNDRAINED_ROWS;
        int64_t cells[sizeof instance_columns / sizeof instance_columns[0]] = {
            instance->channel, (int64_t)instance->number};
        int64_t *cell = put_class(cells + 2, call, instance->class);
        *cell++ = call->start > instance->since ? (int64_t)(call->start - instance->since) : 0;
        *cell++ = instance->work > 0 ? instance->work : 0;
        *cell++ = instance->duration;
        *cell++ = keep_samples(thread, record, instance, sample_limit);
        *cell++ = instr_waits_scale(call, instance->since);
        *cell = ration->floor;
        host->append(logs[log], thread, instance->level, cells);
    }
    count_row(ration, instance->level, host->kept_level(logs[log]));
}

void instr_waits_keep_short_step(const instr_thread *thread, struct thread_record *record,
                                 const instr_mpi_call *call, uint64_t since)
{
    int level = instr_level_of(call->sequence);
    if (level < host->kept_level(short_steps) || call->end < call->start ||
        call->start - since > short_step_ticks)
        return;
    struct history_entry summary[HISTORY_DRAWS];
    size_t count = instr_history_summarise(&record->history, since, summary);
    for (size_t i = 0; i < count; i++) {
        int64_t cells[] = {function_cell(call->function), site_cell(call),
                           (int64_t)(call->end - call->start), summary[i].stack, summary[i].weight};
        host->append(short_steps, thread, level, cells);
    }
}

void instr_waits_drained(struct thread_record *record)
{
    for (int log = 0; log < LOG_COUNT; log++)
        __atomic_store_n(&record->rations[log].undrained, 0, __ATOMIC_RELAXED);
    __atomic_store_n(&record->undrained_samples, 0, __ATOMIC_RELAXED);
}
