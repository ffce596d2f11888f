#include "schedule.h"

#include "store/memory.h"
#include "store/rank_file.h"
#include "unwind/unwind.h"

#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

extern const instr_plugin instr_plugin_waits;

enum { FLUSH = 1000000000, MOST_TABLES = 8, CALL_COUNT = STEP_WAIT + 1 };
enum { MAIN_STACK = 3, FIRST_ACTIVITY_STACK };

/* As Makefile.inc gives it to the linker. */
#define SIMULATED_BUILD_ID "0123456789abcdef"

struct instr_table {
    struct table *rows;
    size_t max_rows;
};

static struct simulated_rank {
    instr_process process;
    instr_thread thread;
    instr_mpi_call call;
    void *state;
    int64_t time, unix_ns; /* by its host's clock */
    double rate;           /* of that clock */
    int64_t mpi_time, worked, preempted, paused, next_flush, samples[ACTIVITY_COUNT];
    int64_t call_counts[CALL_COUNT], call_times[CALL_COUNT], call_bytes[CALL_COUNT];
    instr_mpi_record records[INSTR_MPI_BATCH];
    size_t record_count;
    struct table *sample_log;
    instr_table tables[MOST_TABLES];
    size_t table_count;
} self;

static struct outcome outcome;
static uintptr_t load_address;

/* Only their names and addresses matter. */
static volatile int side_effect;
#define NAMED(name, value)                                                                         \
    static void simulated_##name(void)                                                             \
    {                                                                                              \
        side_effect = (value);                                                                     \
    }
NAMED(main, 1)
NAMED(solve, 2)
NAMED(assemble, 3)
NAMED(refine, 4)

static void check(int result)
{
    if (result >= 0)
        return;
    fprintf(stderr, "simulator: %s\n", instr_last_error());
    abort();
}

/* ---- The plugin's host ---- */

static instr_table *declare(const instr_host *host, const instr_table_spec *spec)
{
    (void)host;
    static const instr_column thread = {"thread", INSTR_INTEGER, INSTR_KEY, 0, "", ""};
    static const instr_column level = {"level", INSTR_INTEGER, INSTR_LAST, 0, "", ""};
    struct table *rows = table_create(memory_format("waits/%s", spec->name), "", &thread, 1);
    for (size_t i = 0; i < spec->column_count; i++)
        table_add_column(rows, &spec->columns[i]);
    rows->scope = spec->scope;
    rows->flags = spec->flags;
    if (rows->flags & INSTR_LOG_TABLE) {
        table_add_column(rows, &level);
    } else {
        table_add_rows(rows, spec->max_rows); /* so that rows never move */
        rows->row_count = 0;
    }
    self.tables[self.table_count] = (instr_table){rows, spec->max_rows};
    return &self.tables[self.table_count++];
}

static int64_t *find_row(instr_table *table, const instr_thread *thread, const int64_t *keys)
{
    struct table *rows = table->rows;
    size_t key_count = 0;
    while (rows->columns[1 + key_count].merge == INSTR_KEY)
        key_count++;
    for (size_t row = 0; row < rows->row_count; row++)
        if (memcmp(table_row(rows, row) + 1, keys, key_count * sizeof *keys) == 0)
            return table_row(rows, row) + 1;
    int64_t *cells = table_add_rows(rows, 1);
    for (size_t i = 0; i < rows->column_count; i++)
        cells[i] = rows->columns[i].merge == INSTR_SUM ? 0 : INSTR_NOT_MEASURED;
    cells[0] = thread->index;
    return memcpy(cells + 1, keys, key_count * sizeof *keys);
}

static void append(instr_table *log, const instr_thread *thread, int level, const int64_t *cells)
{
    if (level < log->rows->kept_level)
        return;
    size_t width = log->rows->column_count;
    int64_t *row = table_add_rows(log->rows, 1);
    row[0] = thread->index;
    memcpy(row + 1, cells, (width - 2) * sizeof *cells);
    row[width - 1] = level;
}

static void drop_lowest_level(struct table *rows)
{
    size_t kept = 0, width = rows->column_count;
    rows->kept_level++;
    for (size_t row = 0; row < rows->row_count; row++)
        if (table_row(rows, row)[width - 1] >= rows->kept_level)
            memmove(table_row(rows, kept++), table_row(rows, row), width * sizeof(int64_t));
    rows->row_count = kept;
}

static void drain(bool is_flush)
{
    instr_plugin_waits.mpi_records(&self.thread, self.state, self.records, self.record_count,
                                   is_flush);
    self.record_count = 0;
    for (instr_table *table = self.tables; table < self.tables + self.table_count; table++)
        while (table->rows->row_count > table->max_rows)
            drop_lowest_level(table->rows);
}

/* The linker sends the plugin here. */
/* NOLINTBEGIN(bugprone-reserved-identifier) */
int __real_clock_gettime(clockid_t clock, struct timespec *time);
int __wrap_clock_gettime(clockid_t clock, struct timespec *time);
int __wrap_clock_gettime(clockid_t clock, struct timespec *time)
{
    if (clock != CLOCK_REALTIME || !self.state)
        return __real_clock_gettime(clock, time);
    *time = (struct timespec){(self.unix_ns + self.time) / 1000000000,
                              (self.unix_ns + self.time) % 1000000000};
    return 0;
}
/* NOLINTEND(bugprone-reserved-identifier) */

static int kept_level(const instr_table *log)
{
    return log->rows->kept_level;
}

static uint64_t ticks(void)
{
    return (uint64_t)self.time;
}

static double ticks_per_second(void)
{
    return 1e9;
}

static int64_t address(uintptr_t instruction)
{
    return (int64_t)1 << INSTR_MODULE_SHIFT | (int64_t)(instruction - load_address);
}

static const instr_mpi_call *open_call(const instr_thread *thread)
{
    (void)thread;
    return &self.call;
}

static const char *function_name(int function)
{
    static const char *const names[] = {"MPI_Barrier", "MPI_Bcast", "MPI_Reduce", "MPI_Send",
                                        "MPI_Waitall"};
    return function ? names[function - 1] : "";
}

static const void *no_service(const char *name)
{
    (void)name;
    return NULL;
}

static const instr_host host = {
    .service = no_service,
    .process = &self.process,
    .ticks = ticks,
    .ticks_per_second = ticks_per_second,
    .table = declare,
    .row = find_row,
    .append = append,
    .kept_level = kept_level,
    .string = string_id,
    .address = address,
    .mpi_call = open_call,
    .mpi_function_name = function_name,
};

/* ---- What the layer and the sampler would tell it ---- */

static void add_record(instr_mpi_record record)
{
    record.sequence = (uint16_t)self.call.sequence;
    self.records[self.record_count++] = record;
    if (self.record_count == INSTR_MPI_BATCH)
        drain(false);
}

static void take_samples(const struct step *step, int64_t start, int64_t end)
{
    for (int64_t number = self.worked / SAMPLE_PERIOD;
         number * SAMPLE_PERIOD < self.worked + step->amount; number++) {
        int64_t offset = work_at_sample(self.process.rank, number) - self.worked;
        if (offset < 0 || offset >= step->amount)
            continue;
        int64_t time =
            start + (int64_t)((double)(end - start) * (double)offset / (double)step->amount);
        instr_sample sample = {
            sizeof sample,
            1,
            (uint64_t)time,
            string_id("cpu-time"),
            FIRST_ACTIVITY_STACK + step->peer,
            SAMPLE_PERIOD,
            instr_level_of((uint64_t)number / 4 + ((uint64_t)self.process.rank << 40))};
        instr_plugin_waits.sample(&self.thread, self.state, &sample);
        table_append(self.sample_log, (int64_t[]){0, time, sample.event, sample.stack, 0,
                                                  sample.weight, sample.level});
        self.samples[step->peer]++;
    }
    self.worked += step->amount;
}

static void add_call(const struct step *step, instr_mpi_record record)
{
    static const int kinds[] = {INSTR_MPI_ALL_TO_ALL, INSTR_MPI_ONE_TO_ALL, INSTR_MPI_ALL_TO_ONE,
                                INSTR_MPI_SEND, INSTR_MPI_WAIT};
    static const int operations[] = {INSTR_OP_ALL_TO_ALL, INSTR_OP_ONE_TO_ALL, INSTR_OP_ALL_TO_ONE,
                                     INSTR_OP_SEND, INSTR_OP_NONE};
    record.function = (uint16_t)(step->kind + 1);
    record.kind = (uint8_t)kinds[step->kind];
    record.operation = (uint8_t)operations[step->kind];
    record.flags =
        INSTR_RECORD_CALL | (record.operation ? INSTR_RECORD_POSTS | INSTR_RECORD_COMPLETES : 0);
    record.comm = step->kind <= REDUCE ? 1 + step->peer + ((int64_t)step->size << 24) : 1;
    record.members = step->kind <= REDUCE ? step->size : 0;
    add_record(record);
    self.call.sequence++;
    self.call_counts[step->kind]++;
    self.call_bytes[step->kind] += step->amount;
    self.call_times[step->kind] += (int64_t)(record.end - record.start);
    self.mpi_time += (int64_t)(record.end - record.start);
}

static void play(const struct step *step)
{
    int64_t start = (int64_t)((double)step->start * self.rate),
            end = (int64_t)((double)step->end * self.rate);
    instr_mpi_record record = {(uint64_t)start,
                               (uint64_t)end,
                               (uintptr_t)simulated_main + 1,
                               1,
                               .bytes_sent = step->amount,
                               .peer = step->peer,
                               .number = step->number};
    self.time = end;
    if (step->kind < CALL_COUNT) {
        add_call(step, record);
    } else if (step->kind == STEP_COMPUTE) {
        take_samples(step, start, end);
    } else {
        record.kind = INSTR_MPI_WAIT;
        record.flags = step->kind == STEP_ARRIVAL ? INSTR_RECORD_COMPLETES : 0;
        record.operation = step->kind == STEP_ARRIVAL  ? INSTR_OP_RECEIVE
                           : step->kind == STEP_PAUSED ? INSTR_OP_RESUMED
                                                       : INSTR_OP_PREEMPTED;
        record.start = step->kind == STEP_PAUSED ? record.end : record.start;
        self.preempted += step->kind == STEP_PREEMPTED ? end - start : 0;
        self.paused += step->kind == STEP_PAUSED ? end - start : 0;
        add_record(record);
    }
    if (self.time >= self.next_flush) {
        drain(true);
        self.next_flush = self.time + FLUSH;
    }
}

/* ---- The other plugins' tables ---- */

#define KEY(name, type)                                                                            \
    {                                                                                              \
        name, INSTR_##type, INSTR_KEY, 0, "", ""                                                   \
    }
#define SUM(name)                                                                                  \
    {                                                                                              \
        name, INSTR_INTEGER, INSTR_SUM, 0, "", ""                                                  \
    }
#define LAST(name, type)                                                                           \
    {                                                                                              \
        name, INSTR_##type, INSTR_LAST, 0, "", ""                                                  \
    }
#define ADD_TABLE(data, name, ...)                                                                 \
    rank_data_add(data, TABLE_CREATE(name, "", ((const instr_column[]){__VA_ARGS__})))
#define ADD_ROW(table, ...) table_append(table, (const int64_t[]){__VA_ARGS__})

static void add_samples(struct rank_data *data, double instructions_per_ns)
{
    static void (*const functions[])(void) = {simulated_solve, simulated_assemble,
                                              simulated_refine};
    char program[PATH_MAX];
    check(realpath("/proc/self/exe", program) ? 0 : -1);
    ADD_ROW(ADD_TABLE(data, "core/modules", KEY("id", INTEGER), LAST("path", STRING),
                      LAST("build_id", STRING), LAST("load_address", INTEGER)),
            1, string_id(program), string_id(SIMULATED_BUILD_ID), (int64_t)load_address);
    int64_t event = string_id("cpu-time");
    ADD_ROW(ADD_TABLE(data, "sampler/events", KEY("event", STRING), LAST("is_time", INTEGER),
                      LAST("period", INTEGER), LAST("available", INTEGER)),
            event, 1, SAMPLE_PERIOD, 1);

    struct table *stacks = ADD_TABLE(data, "core/stacks", KEY("id", INTEGER),
                                     LAST("parent", INTEGER), LAST("address", ADDRESS));
    struct table *samples =
        ADD_TABLE(data, "sampler/profile", KEY("thread", INTEGER), KEY("event", STRING),
                  KEY("mpi_function", STRING), KEY("stack", STACK), SUM("samples"), SUM("weight"),
                  SUM("counter:instructions"));
    ADD_ROW(stacks, INSTR_KERNEL_STACK, 0, INSTR_STACK_KERNEL);
    ADD_ROW(stacks, INSTR_UNSAMPLED_STACK, 0, INSTR_STACK_UNSAMPLED);
    ADD_ROW(stacks, MAIN_STACK, 0, address((uintptr_t)simulated_main));
    for (int i = 0; i < ACTIVITY_COUNT; i++) {
        ADD_ROW(stacks, FIRST_ACTIVITY_STACK + i, MAIN_STACK, address((uintptr_t)functions[i]));
        int64_t time = self.samples[i] * SAMPLE_PERIOD;
        ADD_ROW(samples, 0, event, 0, FIRST_ACTIVITY_STACK + i, self.samples[i], time,
                instructions_per_ns ? (int64_t)(instructions_per_ns * (double)time)
                                    : INSTR_NOT_MEASURED);
    }
}

static void add_times(struct rank_data *data)
{
    ADD_ROW(ADD_TABLE(data, "core/threads", KEY("thread", INTEGER), SUM("time"), SUM("mpi_time")),
            0, self.time, self.mpi_time);
    ADD_ROW(ADD_TABLE(data, "sampler/clocks", KEY("thread", INTEGER), SUM("user_time"),
                      SUM("kernel_time"), SUM("blocked_time"), SUM("preempted_time")),
            0, self.time - self.preempted - self.paused, 0, 0, self.preempted);
    struct table *sites =
        ADD_TABLE(data, "mpi/sites", KEY("thread", INTEGER), KEY("function", STRING),
                  KEY("site", ADDRESS), SUM("calls"), SUM("time"), SUM("bytes_sent"));
    for (int i = 0; i < CALL_COUNT; i++)
        if (self.call_counts[i])
            ADD_ROW(sites, 0, string_id(function_name(i + 1)), address((uintptr_t)simulated_main),
                    self.call_counts[i], self.call_times[i], self.call_bytes[i]);
}

static void add_placement(struct rank_data *data, const struct scenario *scenario, int rank)
{
    const char *own = memory_format("%d", rank % scenario->ranks_per_host);
    struct binding binding =
        scenario->bind ? scenario->bind(rank) : (struct binding){own, own, "0"};
    ADD_ROW(ADD_TABLE(data, "core/placement", LAST("cpus", STRING), LAST("cores", STRING),
                      LAST("numa", STRING), LAST("packages", STRING), LAST("allowed_cpus", STRING),
                      LAST("core_count", INTEGER), LAST("node_cores", INTEGER),
                      LAST("node_cpus", INTEGER), LAST("bound_by", STRING), LAST("policy", STRING)),
            string_id(binding.cpus), string_id(binding.cores), string_id(binding.numa),
            string_id("0"), string_id(memory_format("0-%d", scenario->host_cpus - 1)),
            strchr(binding.cores, ',') ? 2 : 1, scenario->host_cores, scenario->host_cpus,
            string_id(binding.bound_by ? binding.bound_by : "launcher"), string_id("core"));
    ADD_ROW(ADD_TABLE(data, "os/process", SUM("migrations")), binding.migrations);
}

/* From -1 to 1. */
static double error_of_clock(int node, int which)
{
    uint64_t hash = (uint64_t)(2 * node + which + 1) * 0x9e3779b97f4a7c15u;
    return (double)((hash ^ hash >> 29) * 0xbf58476d1ce4e5b9u >> 11) / 0x1p52 - 1;
}

static void watch_rank(const struct scenario *scenario, int rank, const struct script *script)
{
    int node = rank / scenario->ranks_per_host;
    self = (struct simulated_rank){
        .process = {rank, scenario->ranks, .node_ranks = scenario->ranks_per_host},
        .state = memory_array(1, instr_plugin_waits.thread_state_size),
        .unix_ns = INT64_C(1700000000000000000) +
                   (int64_t)((double)scenario->clock_skew * error_of_clock(node, 0)),
        .rate = 1 + (scenario->clock_skew ? 20e-6 * error_of_clock(node, 1) : 0),
        .next_flush = FLUSH,
        .sample_log =
            TABLE_CREATE("sampler/samples", "",
                         ((const instr_column[]){
                             KEY("thread", INTEGER), LAST("time", TIMESTAMP), LAST("event", STRING),
                             LAST("stack", STACK), LAST("mpi_function", STRING),
                             LAST("weight", INTEGER), LAST("level", INTEGER)}))};
    self.sample_log->flags = INSTR_LOG_TABLE;
    self.tables[self.table_count++] = (instr_table){self.sample_log, 16384};
    check(instr_plugin_waits.start(&host));
    add_record((instr_mpi_record){.operation = INSTR_OP_RESUMED});
    for (size_t i = 0; i < script->count; i++)
        play(&script->steps[i]);
    drain(true);
    instr_plugin_waits.thread_stop(&self.thread, self.state);
    drain(true);
    free(self.state);
    self.state = NULL;
}

static void write_rank(const struct scenario *scenario, int rank, const char *path)
{
    struct rank_data data = {.run_key = "simulated",
                             .state = "finished",
                             .rank = rank,
                             .ranks = scenario->ranks,
                             .start_unix_ns = self.unix_ns,
                             .wall_ns = self.time,
                             .paused_ns = self.paused,
                             .host = memory_format("node%d", rank / scenario->ranks_per_host)};
    for (size_t i = 0; i < self.table_count; i++) {
        rank_data_add(&data, self.tables[i].rows);
        if (self.tables[i].rows->row_count > outcome.most_rows)
            outcome.most_rows = self.tables[i].rows->row_count;
    }
    add_samples(&data, scenario->instructions_per_ns ? scenario->instructions_per_ns(rank) : 0);
    add_times(&data);
    add_placement(&data, scenario, rank);
    for (size_t i = 0; scenario->tamper && i < data.table_count; i++)
        scenario->tamper(data.tables[i], rank);
    check(rank_data_write(&data, path, NULL));
    rank_data_clear(&data);
}

static int note_program(struct dl_phdr_info *module, size_t size, void *user)
{
    (void)size, (void)user;
    load_address = module->dlpi_addr;
    return 1;
}

static const char *rank_path(const char *folder, int rank)
{
    return memory_format("%s/rank-%05d.h5", folder, rank);
}

struct outcome simulate(struct scenario scenario)
{
    scenario.ranks_per_host = scenario.ranks_per_host ?: scenario.ranks;
    scenario.host_cores = scenario.host_cores ?: scenario.ranks_per_host;
    scenario.host_cpus = scenario.host_cpus ?: scenario.host_cores;
    int written = scenario.missing_from ?: scenario.ranks;
    dl_iterate_phdr(note_program, NULL);
    outcome = (struct outcome){0};
    struct script *scripts = schedule_create(&scenario);
    for (int rank = 0; rank < scenario.ranks; rank++) {
        outcome.wall = fmax(outcome.wall, (double)scripts[rank].now);
        outcome.waited += (double)scripts[rank].waited;
        outcome.lost -= (double)scripts[rank].worked;
    }
    outcome.lost += outcome.wall * scenario.ranks;

    char folder[] = "/tmp/instr-simulated-XXXXXX";
    check(mkdtemp(folder) ? 0 : -1);
    for (int rank = 0; rank < written; rank++) {
        watch_rank(&scenario, rank, &scripts[rank]);
        write_rank(&scenario, rank, rank_path(folder, rank));
    }
    schedule_destroy(scripts, scenario.ranks);
    check(profile_open(folder, &(struct profile_options){.jobs = 1, .quiet = true},
                       &outcome.profile));
    check(diagnosis_create(outcome.profile, &outcome.diagnosis));
    for (int rank = 0; rank < written; rank++)
        unlink(rank_path(folder, rank));
    rmdir(folder);
    return outcome;
}

double simulate_wall(struct scenario scenario)
{
    struct script *scripts = schedule_create(&scenario);
    double wall = 0;
    for (int rank = 0; rank < scenario.ranks; rank++)
        wall = fmax(wall, (double)scripts[rank].now);
    schedule_destroy(scripts, scenario.ranks);
    return wall;
}

void outcome_clear(struct outcome *finished)
{
    diagnosis_destroy(finished->diagnosis);
    profile_close(finished->profile);
}
