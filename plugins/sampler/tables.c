#include "sampler/tables.h"

#include "schema/sampler.h"

#include <instr/service_sampling.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PROFILE_ROWS 24000
#define SAMPLE_ROWS 16384
#define BLOCKED_ROWS 4096

static const instr_column event_columns[] = SCHEMA_COLUMNS(TABLE_SAMPLER_EVENTS_COLUMNS);
static const instr_column clock_columns[] = SCHEMA_COLUMNS(TABLE_SAMPLER_CLOCKS_COLUMNS);
static const instr_column blocked_columns[] = SCHEMA_COLUMNS(TABLE_SAMPLER_BLOCKED_COLUMNS);
static const instr_column look_columns[] = SCHEMA_COLUMNS(TABLE_SAMPLER_BLOCKED_SAMPLES_COLUMNS);
static const instr_column profile_columns[] = SCHEMA_COLUMNS(TABLE_SAMPLER_PROFILE_COLUMNS);
static const instr_column sample_columns[] = SCHEMA_COLUMNS(TABLE_SAMPLER_SAMPLES_COLUMNS);

static const instr_host *host;
static instr_table *event_table, *clock_table, *profile_table, *sample_log, *blocked_table,
    *look_log;
static const struct instr_sampling_service *sampling;
static int64_t wait_names[WAIT_KINDS];
static const struct instr_counters_service *counters;
static int counter_count;

/* String cells by function number, as a handler cannot make them. */
static int64_t *mpi_names;
static int mpi_name_count;

static instr_table *declare_with_counters(instr_table_spec spec)
{
    instr_column columns[INSTR_MAX_COLUMNS];
    char names[INSTR_COUNTERS_SERVICE_MAX][SAMPLER_MAX_NAME];
    memcpy(columns, spec.columns, spec.column_count * sizeof *columns);
    spec.columns = columns;
    for (int i = 0; i < counter_count; i++) {
        snprintf(names[i], sizeof names[i], "counter:%s", counters->names[i]);
        columns[spec.column_count++] = (instr_column){
            names[i], INSTR_INTEGER,      INSTR_SUM,
            0,        counters->units[i], "Its change since the event's previous sample"};
    }
    return host->table(host, &spec);
}

static bool name_mpi_functions(void)
{
    while (host->mpi_function_name(mpi_name_count + 1))
        mpi_name_count++;
    mpi_names = calloc(++mpi_name_count, sizeof *mpi_names);
    for (int i = 1; mpi_names && i < mpi_name_count; i++)
        mpi_names[i] = host->string(host->mpi_function_name(i));
    return mpi_names;
}

int instr_sampler_declare_tables(const instr_host *the_host)
{
    host = the_host;
    counters = host->service(INSTR_COUNTERS_SERVICE);
    sampling = host->service(INSTR_SAMPLING_SERVICE);
    for (int kind = 0; kind < WAIT_KINDS; kind++)
        wait_names[kind] = host->string(instr_wait_kind_names[kind]);
    counter_count = counters ? counters->count : 0;
    event_table = host->table(
        host, &(instr_table_spec){INSTR_TABLE_OF(event_columns), .scope = INSTR_PER_RANK,
                                  .name = SCHEMA_NAME(TABLE_SAMPLER_EVENTS),
                                  .description = "What was sampled, and how", .version = 1,
                                  .max_rows = 2 * SAMPLER_MAX_EVENTS});
    clock_table = host->table(
        host, &(instr_table_spec){INSTR_TABLE_OF(clock_columns),
                                  .name = SCHEMA_NAME(TABLE_SAMPLER_CLOCKS),
                                  .description = "Each thread's time by the kernel's clocks",
                                  .version = 1, .max_rows = 2});
    profile_table = declare_with_counters((instr_table_spec){
        INSTR_TABLE_OF(profile_columns), .name = SCHEMA_NAME(TABLE_SAMPLER_PROFILE),
        .description = "All samples, summed by call path", .version = 1, .max_rows = PROFILE_ROWS});
    sample_log = declare_with_counters((instr_table_spec){
        INSTR_TABLE_OF(sample_columns), .name = SCHEMA_NAME(TABLE_SAMPLER_SAMPLES),
        .description = "Single samples, thinned in a long run", .flags = INSTR_LOG_TABLE,
        .version = 1, .max_rows = SAMPLE_ROWS});
    blocked_table =
        host->table(host, &(instr_table_spec){INSTR_TABLE_OF(blocked_columns),
                                              .name = SCHEMA_NAME(TABLE_SAMPLER_BLOCKED),
                                              .description = "Blocked time, summed by call path",
                                              .version = 1, .max_rows = BLOCKED_ROWS});
    look_log = host->table(
        host, &(instr_table_spec){
                  INSTR_TABLE_OF(look_columns), .name = SCHEMA_NAME(TABLE_SAMPLER_BLOCKED_SAMPLES),
                  .description = "Single looks at threads that call MPI, thinned",
                  .flags = INSTR_LOG_TABLE, .version = 1, .max_rows = BLOCKED_ROWS});
    bool declared =
        event_table && clock_table && profile_table && sample_log && blocked_table && look_log;
    return declared && name_mpi_functions() ? 0 : INSTR_ENOMEM;
}

void instr_sampler_record_event(const struct sampled_event *event, const char *source,
                                const char *reason)
{
    int64_t cells[] = {host->string(event->name),
                       event->is_time,
                       event->period,
                       source ? host->string(source) : 0,
                       source != NULL,
                       reason ? host->string(reason) : 0,
                       0,
                       0,
                       0};
    host->record(event_table, NULL, cells);
}

void instr_sampler_record_lost(const struct sampled_event *event, int64_t lost)
{
    int64_t name = host->string(event->name);
    instr_cell_set(&host->row(event_table, NULL, &name)[COL_SAMPLER_EVENTS_LOST], lost);
}

void instr_sampler_record_reason(const struct sampled_event *event, enum reason_kind kind,
                                 const char *reason)
{
    static const int columns[] = {COL_SAMPLER_EVENTS_REASON, COL_SAMPLER_EVENTS_KERNEL_REASON,
                                  COL_SAMPLER_EVENTS_BLOCKED_REASON};
    int64_t name = host->string(event->name),
            *cell = &host->row(event_table, NULL, &name)[columns[kind]];
    if (reason && instr_cell_get(cell) <= 0)
        instr_cell_set(cell, host->string(reason));
}

void instr_sampler_record_clocks(const instr_thread *thread, struct time_split split)
{
    const int64_t no_key = 0;
    int64_t *row = host->row(clock_table, thread, &no_key);
    instr_cell_set(&row[COL_SAMPLER_CLOCKS_USER_TIME], split.user);
    instr_cell_set(&row[COL_SAMPLER_CLOCKS_KERNEL_TIME], split.kernel);
    instr_cell_set(&row[COL_SAMPLER_CLOCKS_BLOCKED_TIME], split.blocked);
    instr_cell_set(&row[COL_SAMPLER_CLOCKS_PREEMPTED_TIME], split.preempted);
    instr_cell_set(&row[COL_SAMPLER_CLOCKS_SUSPENDED_TIME], split.suspended);
}

/* Made beforehand, as the flush may not look rows up while the thread's handler does. */
static int64_t *make_pathless_row(const struct sample_stream *stream, int64_t stack)
{
    int64_t *row = host->row(profile_table, stream->thread, (int64_t[]){stream->name, 0, stack});
    for (int i = 0; i < counter_count; i++)
        instr_cell_set(&row[TABLE_SAMPLER_PROFILE_WIDTH + i], INSTR_NOT_MEASURED);
    return row;
}

void instr_stream_begin(struct sample_stream *stream, const instr_thread *thread,
                        const struct sampled_event *event)
{
    stream->thread = thread;
    stream->event = event;
    stream->passed_over = (struct time_split){0};
    memset(stream->charged, 0, sizeof stream->charged);
    if (stream->name)
        return;
    stream->name = host->string(event->name);
    if (event->is_time) {
        stream->kernel_row = make_pathless_row(stream, INSTR_KERNEL_STACK);
        stream->unsampled_row = make_pathless_row(stream, INSTR_UNSAMPLED_STACK);
        stream->unsampled_blocked_row = instr_stream_blocked_row(
            stream, &(struct blocked_place){.stack = INSTR_UNSAMPLED_STACK});
    }
}

struct time_split instr_stream_sum(const struct sample_stream *stream)
{
    const struct time_split *sum = &stream->sum;
    return (struct time_split){instr_cell_get(&sum->user), instr_cell_get(&sum->kernel),
                               sum->blocked, instr_cell_get(&sum->preempted)};
}

void instr_stream_record_unsampled(struct sample_stream *stream, struct time_split unsampled)
{
    instr_cell_set(&stream->kernel_row[COL_SAMPLER_PROFILE_WEIGHT], unsampled.kernel);
    instr_cell_set(&stream->kernel_row[COL_SAMPLER_PROFILE_KERNEL_TIME], unsampled.kernel);
    instr_cell_set(&stream->unsampled_row[COL_SAMPLER_PROFILE_WEIGHT], unsampled.user);
    instr_cell_set(&stream->unsampled_row[COL_SAMPLER_PROFILE_PREEMPTED_TIME], unsampled.preempted);
    instr_cell_set(&stream->unsampled_blocked_row[COL_SAMPLER_BLOCKED_TIME], unsampled.blocked);
}

static int64_t mpi_name(int function)
{
    return function < mpi_name_count ? mpi_names[function] : 0;
}

/* Each stream of each rank is thinned in its own way. */
static int level_in(const struct sample_stream *stream, uint64_t number)
{
    return instr_level_of(number ^ (uint64_t)host->process->rank << 44 ^
                          (uint64_t)stream->thread->index << 34);
}

/* ---- Blocked time ---- */

int64_t *instr_stream_blocked_row(struct sample_stream *stream, const struct blocked_place *place)
{
    return host->row(
        blocked_table, stream->thread,
        (int64_t[]){mpi_name(place->mpi_function), wait_names[place->kind], place->stack});
}

void instr_stream_add_blocked(struct sample_stream *stream, int64_t *row, int64_t time)
{
    instr_cell_add(&row[COL_SAMPLER_BLOCKED_TIME], time);
    stream->sum.blocked += time;
}

void instr_stream_log_blocked(struct sample_stream *stream, int64_t *row,
                              const struct blocked_place *place, int64_t time)
{
    instr_cell_add(&row[COL_SAMPLER_BLOCKED_SAMPLES], 1);
    const instr_thread *thread = stream->thread;
    if (thread->index != 0 && !__atomic_load_n(&host->mpi_call(thread)->start, __ATOMIC_RELAXED))
        return;
    instr_sample sample = {sizeof sample,
                           true,
                           host->ticks(),
                           stream->name,
                           place->stack,
                           time,
                           level_in(stream, stream->looks++)};
    host->append(look_log, thread, (int)sample.level,
                 (int64_t[]){(int64_t)sample.time, place->stack, mpi_name(place->mpi_function),
                             wait_names[place->kind], time});
    host->publish_blocked_sample(thread, &sample);
}

/* ---- In the handler ---- */

/* Returns how many there are. */
static int read_changes(struct sample_stream *stream, const struct instr_usage *usage,
                        int64_t *changes)
{
    int count = counter_count;
    if (count)
        counters->read(stream->thread, usage, changes);
    for (int i = 0; i < count; i++) {
        if (changes[i] == INSTR_NOT_MEASURED)
            continue;
        /* An estimate that steps back is charged nothing until it has caught up. */
        changes[i] = changes[i] > stream->charged[i] ? changes[i] - stream->charged[i] : 0;
        stream->charged[i] += changes[i];
    }
    return count;
}

/* A counter stays unmeasured in a row until one of the row's samples knows it. */
static void add_to_profile(int64_t *row, struct time_split time, const int64_t *changes, int count)
{
    bool is_new = instr_cell_get(&row[COL_SAMPLER_PROFILE_SAMPLES]) == 0;
    instr_cell_add(&row[COL_SAMPLER_PROFILE_SAMPLES], 1);
    instr_cell_add(&row[COL_SAMPLER_PROFILE_WEIGHT], time.user + time.kernel);
    instr_cell_add(&row[COL_SAMPLER_PROFILE_KERNEL_TIME], time.kernel);
    instr_cell_add(&row[COL_SAMPLER_PROFILE_PREEMPTED_TIME], time.preempted);
    for (int i = 0; i < count; i++) {
        int64_t *cell = &row[TABLE_SAMPLER_PROFILE_WIDTH + i];
        if (is_new || instr_cell_get(cell) == INSTR_NOT_MEASURED)
            instr_cell_set(cell, changes[i]);
        else if (changes[i] != INSTR_NOT_MEASURED)
            instr_cell_add(cell, changes[i]);
    }
}

static void add_time(struct time_split *sum, struct time_split time)
{
    instr_cell_add(&sum->user, time.user);
    instr_cell_add(&sum->kernel, time.kernel);
    instr_cell_add(&sum->preempted, time.preempted);
}

static int64_t record_sample(struct sample_stream *stream, uint64_t now, const struct sample *taken)
{
    /* Neighbours stay together in the log, as only they tell where a counter's change was made. */
    enum { NEIGHBOURS = 4 };
    const instr_thread *thread = stream->thread;
    struct time_split time = stream->passed_over;
    int64_t cells[TABLE_SAMPLER_SAMPLES_WIDTH + INSTR_COUNTERS_SERVICE_MAX];
    int count = read_changes(stream, &taken->usage, &cells[TABLE_SAMPLER_SAMPLES_WIDTH]);
    int64_t stack = host->stack(thread, taken->context);
    instr_sample sample = {sizeof sample,
                           stream->event->is_time,
                           now,
                           stream->name,
                           stack,
                           time.user + time.kernel,
                           level_in(stream, stream->taken++ / NEIGHBOURS)};
    const instr_mpi_call *call = host->mpi_call(thread);
    int64_t function = mpi_name(call->function);
    if (sampling->is_in_own_code(thread)) {
        sample.stack = sampling->own_stack(stack);
        function = 0;
    }

    int64_t keys[] = {sample.event, function, sample.stack};
    add_to_profile(host->row(profile_table, thread, keys), time,
                   &cells[TABLE_SAMPLER_SAMPLES_WIDTH], count);
    int64_t logged[] = {(int64_t)sample.time,    sample.event, sample.stack, function,
                        (int64_t)call->sequence, sample.weight};
    memcpy(cells, logged, sizeof logged);
    host->append(sample_log, thread, (int)sample.level, cells);
    host->publish_sample(thread, &sample);
    return stack;
}

/* A very deep stack or a slow plugin can make a sample outlast the period. The next would then be
 * due at once, for ever, so the program first gets as much time as the sample took. */
static void rest_after(struct sample_stream *stream, uint64_t began)
{
    if (!stream->event->counts_samples)
        return;
    /* One long sample alone has only lost its CPU meanwhile. */
    uint64_t ended = host->ticks(), took = ended > began ? ended - began : 0;
    stream->rests_until = ended + (took < stream->took ? took : stream->took);
    stream->took = took;
}

int64_t instr_stream_take_sample(struct sample_stream *stream, const struct sample *sample)
{
    uint64_t began = host->ticks();
    add_time(&stream->passed_over, sample->time);
    if (began < stream->rests_until)
        return 0;
    add_time(&stream->sum, stream->passed_over);
    int64_t stack = record_sample(stream, began, sample);
    stream->passed_over = (struct time_split){0};
    rest_after(stream, began);
    return stack;
}

int64_t instr_stream_look(struct sample_stream *stream, const void *context)
{
    uint64_t began = host->ticks();
    if (began < stream->rests_until)
        return 0;
    int64_t stack = host->stack(stream->thread, context);
    sampling->count_signal(stream->thread, began);
    return stack;
}
