/* Each step is 100 ms: computing, a halo exchange with 26 neighbours, and a reduction in which all
 * wait for the slow host. */
#include "rank.h"

#include "store/memory.h"

#include <stdlib.h>
#include <string.h>

#define MS INT64_C(1000000)
#define STEP (100 * MS)
#define PERIOD (4 * MS)
#define HALO (4 * MS)
#define REDUCTION INT64_C(40000)
#define S string_id
#define ROW(table, ...) table_append(table, (int64_t[]){__VA_ARGS__})

enum {
    NEIGHBOURS = 26,
    COUNTERS = 7,
    WAIT_SITE = 2,
    STEPS_A_WINDOW = 5,
    WINDOWS_KEPT = 30,
    WORLD = 1
};

#define COUNTER_COLUMNS                                                                            \
    "counter:cycles=i+ counter:instructions=i+ counter:cache-misses=i+ counter:branch-misses=i+ "  \
    "counter:task-clock=i+ counter:page-faults=i+ counter:context-switches=i+"
static const char *const counter_names[COUNTERS] = {
    "cycles",     "instructions", "cache-misses",    "branch-misses",
    "task-clock", "page-faults",  "context-switches"};

struct maker {
    const struct synthetic_run *run;
    struct rank_data *data;
    uint64_t random;
    bool is_slow;
    int *leaves; /* the paths that this rank samples */
    int drawn;
    int64_t lead; /* by which it started before the last rank */
    int64_t window_rows, reduction_time, counters[COUNTERS];
    struct table *profile, *samples, *windows, *segments, *timeline;
};

/* Columns are NAME=TM. T is a type: integer, duration, timestamp, string, address, stacK or rank.
 * M is a rule: key, +, <, > or last. A column "level" makes a log. */
static struct table *declare(struct maker *self, const char *name, const char *columns)
{
    static const char types[] = "idtsakr", rules[] = "k+<>l";
    struct table *table =
        table_create(name, "A synthetic table, shaped like the real one", NULL, 0);
    for (const char *mark; (mark = strchr(columns, '=')); columns = mark + 3 + (mark[3] == ' '))
        table_add_column(
            table, &(instr_column){string_text(string_id_of(columns, mark - columns)),
                                   strchr(types, mark[1]) - types, strchr(rules, mark[2]) - rules,
                                   .description = "as in a run of the default plugins"});
    table->scope = table_column(table, "thread") == 0 ? INSTR_PER_THREAD : INSTR_PER_RANK;
    table->flags = table_column(table, "level") >= 0 ? INSTR_LOG_TABLE : 0;
    table->version = 1;
    return rank_data_add(self->data, table);
}

static int64_t around(struct maker *self, int64_t value, int percent)
{
    int64_t swing = value * percent / 100;
    return value - swing + random_below(&self->random, 2 * swing + 1);
}

const char *host_name(int host)
{
    return memory_format("node%05d", host);
}

/* The hottest paths are every rank's; of the rest each has its own choice. */
static void choose_leaves(struct maker *self)
{
    const struct program *program = &self->run->program;
    self->leaves = memory_array(program->leaf_count, sizeof *self->leaves);
    for (int i = 0; i < program->leaf_count; i++)
        self->leaves[i] = program->first_leaf + i;
    for (int i = self->run->paths / 4; i < self->run->paths; i++) {
        int other = i + (int)random_below(&self->random, program->leaf_count - i);
        int leaf = self->leaves[other];
        self->leaves[other] = self->leaves[i];
        self->leaves[i] = leaf;
    }
}

/* Every other sample goes round all the paths; the rest favour the hot ones. */
static int draw_leaf(struct maker *self)
{
    int64_t paths = self->run->paths, index = self->drawn / 2 % paths;
    if (self->drawn++ % 2)
        index =
            random_below(&self->random, 1 + (paths >> (2 + random_below(&self->random, 9))) / 2);
    return self->leaves[index];
}

static void add_sample(struct maker *self, int64_t time, int64_t step, int stack, const char *call)
{
    int64_t cycles = around(self, (self->is_slow ? 2 : 3) * PERIOD, 2);
    int64_t counts[COUNTERS] = {cycles,
                                around(self, cycles * (call ? 3 : 1 + stack % 2), 10),
                                around(self, call ? 500 : 9000 * (1 + stack % 5), 30),
                                around(self, 6000, 30),
                                around(self, PERIOD, 1),
                                random_below(&self->random, 50) == 0,
                                random_below(&self->random, 200) == 0};
    int64_t event = S("cpu-time"), function = S(call);
    int64_t profile[6 + COUNTERS] = {0, event, function, stack, 1, PERIOD};
    int64_t sample[8 + COUNTERS] = {0, time, event, stack, function, step * PROGRAM_SITES, PERIOD};
    memcpy(profile + 6, counts, sizeof counts);
    memcpy(sample + 7, counts, sizeof counts);
    sample[7 + COUNTERS] = instr_level_of(step);
    table_append(self->profile, profile);
    table_append(self->samples, sample);
    for (int i = 0; i < COUNTERS; i++)
        self->counters[i] += counts[i];
}

static int64_t neighbour(const struct maker *self, int index)
{
    int64_t side = 1, ranks = self->run->ranks;
    while (side * side * side < ranks)
        side++;
    int64_t x = index % 3 - 1, y = index / 3 % 3 - 1, z = index / 9 - 1;
    return (self->data->rank + x + side * (y + side * z) + 16 * ranks) % ranks;
}

static void add_window_row(struct maker *self, int64_t step, int64_t start, int64_t duration,
                           int site, int operation, int flags, int index)
{
    const struct program *program = &self->run->program;
    int level = __builtin_ctzll(step / STEPS_A_WINDOW + 1);
    bool is_call = flags & INSTR_RECORD_CALL;
    self->window_rows++;
    if (level >= self->windows->kept_level)
        ROW(self->windows, 0, self->window_rows, start + self->lead, duration,
            is_call ? S(program->sites[site].function) : 0,
            is_call ? program->frames[program->sites[site].frame].address : 0, operation, flags,
            WORLD, index < 0 ? -1 : neighbour(self, index),
            operation == INSTR_OP_RECEIVE ? NEIGHBOURS - index : index, step + 1,
            index < 0 ? self->run->ranks : 0, program->sites[site].size, level);
}

static void add_window(struct maker *self, int64_t step, int64_t work)
{
    const int both = INSTR_RECORD_POSTS | INSTR_RECORD_COMPLETES;
    int64_t start = step * STEP, posted = start + 1000 * (int64_t)NEIGHBOURS;
    for (int i = 0; i <= NEIGHBOURS; i++)
        if (i != NEIGHBOURS / 2)
            add_window_row(self, step, start + 1000 * (int64_t)i - 500, 500, 1, INSTR_OP_SEND,
                           INSTR_RECORD_CALL | INSTR_RECORD_POSTS, i);
    for (int i = 0; i <= NEIGHBOURS; i++)
        if (i != NEIGHBOURS / 2)
            add_window_row(self, step, start, 0, 2, INSTR_OP_RECEIVE, INSTR_RECORD_COMPLETES, i);
    add_window_row(self, step, posted, start + HALO - posted, WAIT_SITE, INSTR_OP_NONE,
                   INSTR_RECORD_CALL, -1);
    add_window_row(self, step, start + HALO + work, STEP - HALO - work - 1000, 0,
                   INSTR_OP_ALL_TO_ALL, INSTR_RECORD_CALL | both, -1);
}

static void add_step(struct maker *self, int64_t step)
{
    const struct program *program = &self->run->program;
    const struct program_site *reduction = &program->sites[0];
    int64_t work = self->is_slow ? STEP - HALO - REDUCTION - random_below(&self->random, MS)
                                 : around(self, 72 * MS, 3);
    for (int64_t time = random_below(&self->random, PERIOD); time < STEP; time += PERIOD) {
        bool is_work = time >= HALO && time < HALO + work;
        const struct program_site *site =
            &program->sites[time < HALO ? 1 + random_below(&self->random, PROGRAM_SITES - 1) : 0];
        add_sample(self, step * STEP + time, step, is_work ? draw_leaf(self) : site->frame,
                   is_work ? NULL : site->function);
    }
    ROW(self->segments, 0, step * STEP + HALO, work, program->frames[reduction->frame].address,
        instr_level_of(step));
    add_window(self, step, work);
    self->reduction_time += STEP - work - HALO;
    int64_t end = (step + 1) * STEP;
    for (int i = 0; step % 10 == 9 && i < COUNTERS; i++)
        ROW(self->timeline, end, S("counters"), S("totals"), S("value"), S(counter_names[i]),
            self->counters[i], instr_level_of(step / 10));
}

static void add_steps(struct maker *self)
{
    self->profile = declare(
        self, "sampler/profile",
        "thread=ik event=sk mpi_function=sk stack=kk samples=i+ weight=i+ " COUNTER_COLUMNS);
    self->samples = declare(self, "sampler/samples",
                            "thread=ik time=tl event=sl stack=kl mpi_function=sl mpi_sequence=il "
                            "weight=il " COUNTER_COLUMNS " level=i>");
    self->windows =
        declare(self, "waits/windows",
                "thread=ik row=il start=tl duration=dl function=sl site=al operation=il flags=il "
                "comm=il peer=rl tag=il number=il members=il size=il level=i>");
    while (self->run->steps / STEPS_A_WINDOW >> self->windows->kept_level > WINDOWS_KEPT)
        self->windows->kept_level++;
    self->segments =
        declare(self, "waits/segments", "thread=ik start=tl duration=dl site=al level=i>");
    self->timeline = declare(self, "core/timeline",
                             "time=tl plugin=sl table=sl column=sl key=sl value=il level=i>");
    choose_leaves(self);
    for (int step = 0; step < self->run->steps; step++)
        add_step(self, step);
    free(self->leaves);
    table_fold(self->profile);
    table_sort(self->profile, 4);
}

/* Returns the time in MPI. */
static int64_t add_mpi(struct maker *self)
{
    const struct synthetic_run *run = self->run;
    struct table *sites =
        declare(self, "mpi/sites",
                "thread=ik function=sk site=ak calls=i+ time=d+ min_time=d< max_time=d> "
                "bytes_sent=i+ bytes_received=i+");
    struct table *sizes =
        declare(self, "mpi/sizes", "thread=ik function=sk site=ak size=ik messages=i+");
    struct table *waits = declare(
        self, "waits/totals",
        "thread=ik function=sk site=ak length=ik in_vain=ik calls=i+ time=d+ tests=i+ between=d+");
    int64_t total = 0, sent = 0, messages = 0, calls = run->steps;
    for (int i = 0; i < PROGRAM_SITES; i++) {
        const struct program_site *site = &run->program.sites[i];
        int64_t function = S(site->function), address = run->program.frames[site->frame].address;
        int64_t time =
            i ? around(self, calls * HALO / (PROGRAM_SITES - 1), 5) : self->reduction_time;
        int64_t fastest = around(self, time / calls * 9 / 10, 3), bytes = calls * site->size;
        bool sends = strstr(site->function, "end"), receives = strstr(site->function, "ecv");
        ROW(sites, 0, function, address, calls, time, fastest,
            around(self, time / calls * 3 / 2, 10), sends || !i ? bytes : 0,
            receives || !i ? bytes : 0);
        if (sends || receives || !i)
            ROW(sizes, 0, function, address, site->size, calls);
        if (!i || i == WAIT_SITE)
            ROW(waits, 0, function, address, INT64_C(1) << (63 - __builtin_clzll(time / calls)), 0,
                calls, time, 0, 0);
        total += time;
        sent += sends ? bytes : 0;
        messages += sends ? calls : 0;
    }

    struct table *traffic =
        declare(self, "mpi/traffic",
                "thread=ik peer=rk messages_sent=i+ bytes_sent=i+ messages_received=i+ "
                "bytes_received=i+");
    for (int i = 0; i <= NEIGHBOURS; i++) {
        int64_t x = i % 3 - 1, y = i / 3 % 3 - 1, z = i / 9 - 1;
        int64_t bytes = sent / 8 >> 2 * (x * x + y * y + z * z - !!(x || y || z));
        if (x || y || z)
            ROW(traffic, 0, neighbour(self, i), messages / NEIGHBOURS, bytes, messages / NEIGHBOURS,
                bytes);
    }
    table_fold(traffic);
    ROW(declare(self, "mpi/communicators",
                "comm=ik name=sl size=il comm_rank=il members=sl collectives=il"),
        WORLD, S("MPI_COMM_WORLD"), run->ranks, self->data->rank,
        S(memory_format("0-%d", run->ranks - 1)), calls);
    return total;
}

static void add_counters(struct maker *self)
{
    struct table *events =
        declare(self, "counters/events",
                "event=sk position=il available=il reason=sl source=sl unit=sl scope=sl");
    struct table *totals =
        declare(self, "counters/totals", "thread=ik event=sk value=i+ estimated=i>");
    for (int i = 0; i < COUNTERS; i++) {
        int64_t name = S(counter_names[i]);
        ROW(events, name, i, 1, 0, S("perf"), name == S("task-clock") ? S("ns") : 0, S("thread"));
        ROW(totals, 0, name, self->counters[i], 0);
    }
    ROW(declare(self, "counters/metrics", "name=sk formula=sl unit=sl"), S("ipc"),
        S("{instructions} / {cycles}"), 0);
    ROW(declare(self, "sampler/events",
                "event=sk is_time=il period=il source=sl available=il reason=sl lost=i+"),
        S("cpu-time"), 1, PERIOD, S("perf"), 1, 0, 0);
}

/* Only the frames that this rank met, as in a real file. */
static void add_stacks(struct maker *self)
{
    const struct program *program = &self->run->program;
    bool *is_used = memory_array(program->frame_count, sizeof *is_used);
    for (size_t row = 0; row < self->profile->row_count; row++)
        for (int64_t at = table_cell(self->profile, row, 3); at; at = program->frames[at].parent)
            is_used[at] = true;
    struct table *stacks = declare(self, "core/stacks", "id=ik parent=il address=al");
    for (int i = 1; i < program->frame_count; i++)
        if (is_used[i])
            ROW(stacks, i, program->frames[i].parent, program->frames[i].address);
    free(is_used);
    ROW(declare(self, "core/modules", "id=ik path=sl build_id=sl load_address=il"), 1,
        S(program->path), S(program->build_id), random_below(&self->random, 1 << 28) << 12);
}

static void add_core(struct maker *self, int64_t mpi_time)
{
    const struct rank_data *data = self->data;
    struct table *info = declare(self, "core/info", "key=sk value=sl");
    ROW(info, S("command"), S("./solver --synthetic"));
    ROW(info, S("directory"), S("/scratch/solver"));
    ROW(info, S("program"), S(self->run->program.path));
    ROW(info, S("mpi_library"), S("none: written by synth-run"));
    ROW(info, S("instr_version"), S(instr_version()));
    ROW(declare(self, "core/threads",
                "thread=ik kind=sl tid=il name=sl threads=i+ time=d+ mpi_time=d+"),
        0, S("main"), data->pid, S("solver"), 1, data->wall_ns, mpi_time);

    const char *layout = "";
    for (int core = 0; core < RANKS_A_HOST; core++)
        layout = core % 16 ? memory_format("%s %d", layout, core)
                           : memory_format("%s%sP%d N%d L%d %d", layout, core ? " " : "", core / 16,
                                           core / 16, core / 16, core);
    int core = (int)data->rank % RANKS_A_HOST;
    int64_t cpu = S(memory_format("%d", core)), half = S(core < 16 ? "0" : "1");
    ROW(declare(
            self, "core/placement",
            "cpus=sl launch_cpus=sl allowed_cpus=sl policy=sl pinned=il bound_by=sl core_count=il "
            "cores=sl l3=sl numa=sl packages=sl cpu_model=sl node_cores=il node_cpus=il layout=sl"),
        cpu, cpu, S("0-31"), S("auto"), 0, S("launcher"), 1, cpu, half, half, half,
        S("Synthetic CPU"), RANKS_A_HOST, RANKS_A_HOST, S(layout));
}

static void drop_details(struct rank_data *data)
{
    static const char *const details[] = {
        "core/info",        "core/placement",  "core/timeline",     "counters/events",
        "counters/metrics", "counters/totals", "mpi/communicators", "mpi/sizes",
        "sampler/samples",  "waits/totals",    "waits/windows",     "waits/segments"};
    for (size_t i = 0; i < sizeof details / sizeof *details; i++)
        table_destroy(rank_data_take(data, details[i]));
}

void rank_generate(const struct synthetic_run *run, int rank, struct rank_data *data)
{
    /* A small run still has several hosts, so that one can be the slow one. */
    int host = run->ranks >= 4 * RANKS_A_HOST ? rank / RANKS_A_HOST : rank * 4 / run->ranks;
    struct maker self = {run, data, (uint64_t)rank << 32, host == run->slow_host};
    self.lead = 1000 + random_below(&self.random, MS);
    *data = (struct rank_data){.run_key = memory_format("synthetic-%d", run->ranks),
                               .host = host_name(host),
                               .state = "finished",
                               .rank = rank,
                               .ranks = run->ranks,
                               .pid = 4000 + rank % RANKS_A_HOST,
                               .start_unix_ns = INT64_C(1700000000000000000) - self.lead};
    add_steps(&self);
    int64_t mpi_time = add_mpi(&self);
    data->wall_ns = run->steps * STEP + random_below(&self.random, MS);
    add_counters(&self);
    add_stacks(&self);
    add_core(&self, mpi_time);
    if (run->is_minimal)
        drop_details(data);
}
