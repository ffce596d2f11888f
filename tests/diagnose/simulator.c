#include "simulator.h"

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

enum { PERIOD = 4000000, FLUSH = 1000000000, MOST_TABLES = 8, MOST_COMMS = 4 };
enum { MAIN_STACK = 3, FIRST_ACTIVITY_STACK };

/* As Makefile.inc gives it to the linker. */
#define SIMULATED_BUILD_ID "0123456789abcdef"

struct instr_table {
    struct table *rows;
    size_t max_rows, undrained;
};

static struct simulated_rank {
    instr_process process;
    instr_thread thread;
    instr_mpi_call call;
    void *state;
    int64_t time, mpi_time, cpu_time, preempted, paused, next_flush, samples[ACTIVITY_COUNT];
    int64_t comms[MOST_COMMS];
    uint64_t collectives[MOST_COMMS];
    instr_table tables[MOST_TABLES];
    size_t table_count;
} self;

static struct outcome outcome;
static uintptr_t load_address;
static int64_t sample_cost;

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
    self.tables[self.table_count] = (instr_table){rows, spec->max_rows, 0};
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
    if (++log->undrained > outcome.most_undrained)
        outcome.most_undrained = log->undrained;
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

static void flush(void)
{
    instr_plugin_waits.thread_flush(&self.thread, self.state);
    for (instr_table *table = self.tables; table < self.tables + self.table_count; table++) {
        while (table->rows->row_count > table->max_rows)
            drop_lowest_level(table->rows);
        table->undrained = 0;
    }
    self.next_flush = self.time + FLUSH;
}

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
                                        "MPI_Recv"};
    return names[function - 1];
}

static const instr_host host = {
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

/* ---- Scripts ---- */

int64_t now(void)
{
    return self.time;
}

/* Samples fall somewhere in each period, so that they cannot keep step with a script. */
static int64_t cpu_time_of_sample(int rank, int64_t number)
{
    uint64_t hash = (uint64_t)(number * 7919 + rank + 1) * 0x9e3779b97f4a7c15u;
    return number * PERIOD + (int64_t)((hash ^ hash >> 29) * 0xbf58476d1ce4e5b9u >> 20) % PERIOD;
}

int64_t end_of_compute(int rank, int64_t start, int64_t time)
{
    int64_t end = start + time;
    for (int64_t number = start / PERIOD; sample_cost && number * PERIOD < start + time; number++) {
        int64_t at = cpu_time_of_sample(rank, number);
        end += at >= start && at < start + time ? sample_cost / 2 + at % sample_cost : 0;
    }
    return end;
}

void compute(enum activity activity, int64_t time)
{
    for (int64_t number = self.cpu_time / PERIOD; number * PERIOD < self.cpu_time + time;
         number++) {
        int64_t offset = cpu_time_of_sample(self.process.rank, number) - self.cpu_time;
        if (offset < 0 || offset >= time)
            continue;
        instr_sample sample = {.is_time = 1,
                               .time = (uint64_t)(self.time + offset + 1),
                               .stack = FIRST_ACTIVITY_STACK + activity,
                               .weight = PERIOD};
        instr_plugin_waits.sample(&self.thread, self.state, &sample);
        self.samples[activity]++;
    }
    int64_t taken = end_of_compute(self.process.rank, self.cpu_time, time) - self.cpu_time;
    self.time += taken;
    self.cpu_time += taken;
}

void lose_cpu(int64_t time)
{
    self.time += time;
    self.preempted += time;
}

void stay_paused(int64_t time)
{
    self.time += time;
    self.paused += time;
}

static void finish_call(enum call function, instr_mpi_call call, int64_t end)
{
    static const int kinds[] = {INSTR_MPI_ALL_TO_ALL, INSTR_MPI_ONE_TO_ALL, INSTR_MPI_ALL_TO_ONE,
                                INSTR_MPI_SEND, INSTR_MPI_RECEIVE};
    if (end < self.time)
        abort();
    call.sequence = self.call.sequence++;
    call.function = (int)function + 1;
    call.kind = kinds[function];
    call.site = (uintptr_t)simulated_main + 1;
    call.start = (uint64_t)self.time;
    call.end = (uint64_t)end;
    self.mpi_time += end - self.time;
    self.cpu_time += end - self.time;
    self.time = end;
    instr_plugin_waits.mpi_call(&self.thread, self.state, &call);
    if (self.time >= self.next_flush)
        flush();
}

void collective(enum call call, int64_t comm, int size, int root, int64_t bytes, int64_t end)
{
    size_t slot = 0;
    while (self.comms[slot] && self.comms[slot] != comm)
        slot++;
    self.comms[slot] = comm;
    finish_call(call,
                (instr_mpi_call){.comm = &(instr_mpi_comm){.id = comm, .size = size},
                                 .collective = ++self.collectives[slot],
                                 .peer = root,
                                 .bytes_sent = bytes},
                end);
}

void message(enum call call, int peer, int64_t bytes, int64_t end)
{
    instr_mpi_message moved = {.bytes = bytes, .peer = peer, .received = call == RECV};
    finish_call(call,
                (instr_mpi_call){.peer = peer,
                                 .messages = &moved,
                                 .message_count = 1,
                                 .bytes_sent = call == SEND ? bytes : 0,
                                 .bytes_received = call == RECV ? bytes : 0},
                end);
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
            event, 1, PERIOD, 1);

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
        int64_t time = self.samples[i] * PERIOD;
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
            0, self.cpu_time, 0, 0, self.preempted);
}

static void add_placement(struct rank_data *data, const struct scenario *scenario, int rank)
{
    const char *own = memory_format("%d", rank % scenario->ranks_per_host);
    struct seating seat = scenario->seat ? scenario->seat(rank) : (struct seating){own, own, "0"};
    ADD_ROW(ADD_TABLE(data, "core/placement", LAST("cpus", STRING), LAST("cores", STRING),
                      LAST("numa", STRING), LAST("packages", STRING), LAST("allowed_cpus", STRING),
                      LAST("core_count", INTEGER), LAST("node_cores", INTEGER),
                      LAST("node_cpus", INTEGER), LAST("bound_by", STRING), LAST("policy", STRING)),
            string_id(seat.cpus), string_id(seat.cores), string_id(seat.numa), string_id("0"),
            string_id(memory_format("0-%d", scenario->host_cpus - 1)),
            strchr(seat.cores, ',') ? 2 : 1, scenario->host_cores, scenario->host_cpus,
            string_id(seat.bound_by ? seat.bound_by : "launcher"), string_id("core"));
    ADD_ROW(ADD_TABLE(data, "os/process", SUM("migrations")), seat.migrations);
}

static void run_rank(const struct scenario *scenario, int rank, const char *path)
{
    self = (struct simulated_rank){.process = {.rank = rank, .ranks = scenario->ranks},
                                   .state = memory_array(1, instr_plugin_waits.thread_state_size),
                                   .next_flush = FLUSH};
    check(instr_plugin_waits.start(&host));
    instr_plugin_waits.thread_start(&self.thread, self.state);
    scenario->script(rank);
    flush();
    free(self.state);

    struct rank_data data = {.run_key = "simulated",
                             .state = "finished",
                             .rank = rank,
                             .ranks = scenario->ranks,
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
        scenario->tamper(data.tables[i]);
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
    sample_cost = scenario.sample_cost;

    char folder[] = "/tmp/instr-simulated-XXXXXX";
    check(mkdtemp(folder) ? 0 : -1);
    for (int rank = 0; rank < written; rank++)
        run_rank(&scenario, rank, rank_path(folder, rank));
    check(profile_open(folder, &(struct profile_options){.jobs = 1, .quiet = true},
                       &outcome.profile));
    check(diagnosis_create(outcome.profile, &outcome.diagnosis));
    for (int rank = 0; rank < written; rank++)
        unlink(rank_path(folder, rank));
    rmdir(folder);
    return outcome;
}

void outcome_clear(struct outcome *finished)
{
    diagnosis_destroy(finished->diagnosis);
    profile_close(finished->profile);
}
