#include "session/host.h"
#include "session/suspension.h"

#include "base/error.h"
#include "base/fd_thread.h"
#include "base/heap.h"
#include "base/seccomp.h"
#include "session/clock.h"
#include "session/cost.h"
#include "session/logs.h"
#include "session/notes.h"
#include "session/plugins.h"
#include "session/string_pool.h"
#include "unwind/runtimes.h"
#include "unwind/source_lines.h"

#include <errno.h>
#include <instr/instr.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { MOST_SERVICES = 64 };

static struct {
    char name[64];
    const void *service;
} services[MOST_SERVICES];
static int service_count;

static struct instr_plugin_context *context_of(const instr_host *host)
{
    return (struct instr_plugin_context *)host;
}

static const char *get_option(const instr_host *host, const char *name)
{
    return instr_settings_option(context_of(host)->settings, context_of(host)->plugin, name);
}

static void log_message(const instr_host *host, int level, const char *format, ...)
{
    int saved_errno = errno;
    char message[1000] = "";
    if (context_of(host)->plugin)
        snprintf(message, sizeof message, "%s: ", context_of(host)->name);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message + strlen(message), sizeof message - strlen(message), format, arguments);
    va_end(arguments);
    instr_note_message(level, message);
    errno = saved_errno;
}

static int fail(const instr_host *host, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(context_of(host)->failure, sizeof context_of(host)->failure, format, arguments);
    va_end(arguments);
    return INSTR_EUNSUPPORTED;
}

static uint64_t read_ticks(void)
{
    return instr_ticks();
}

static instr_table *declare_table(const instr_host *host, const instr_table_spec *spec)
{
    instr_table *table = NULL;
    if (instr_phase() != INSTR_STARTING)
        instr_fail(INSTR_ESTATE, "tables are declared during start");
    else
        table = instr_table_declare(context_of(host)->name, spec);
    if (!table)
        log_message(host, INSTR_LOG_WARNING, "table '%s' was refused: %s",
                    spec->name ? spec->name : "", instr_last_error());
    return table;
}

/* A plugin that overlooks a refused table must not bring the job down. */
static int64_t *find_row(instr_table *table, const instr_thread *thread, const int64_t *keys)
{
    static int64_t nowhere[INSTR_MAX_COLUMNS];
    return table ? instr_rows_find(table, thread, keys) : nowhere;
}

static void record_row(instr_table *table, const instr_thread *thread, const int64_t *cells)
{
    if (table)
        instr_rows_record(table, thread, cells);
}

static void append_row(instr_table *log, const instr_thread *thread, int level,
                       const int64_t *cells)
{
    if (log)
        instr_log_append(log, thread, level, cells);
}

static int kept_level(const instr_table *log)
{
    return log ? instr_log_kept_level(log) : INSTR_LEVELS;
}

static int64_t capture_stack(const instr_thread *thread, const void *context)
{
    return thread ? instr_unwind_stack(&instr_slot_of(thread)->stack, context) : 0;
}

static const instr_thread *calling_thread(void)
{
    return (const instr_thread *)instr_layer_self;
}

static void *thread_state(const instr_host *host, const instr_thread *thread)
{
    return instr_slot_of(thread)->plugin_state[context_of(host)->index];
}

static int is_measuring(void)
{
    return instr_phase() == INSTR_RUNNING && !instr_clock_is_paused();
}

static const instr_mpi_call *current_mpi_call(const instr_thread *thread)
{
    return &instr_slot_of(thread)->layer.call;
}

static const char *mpi_function_name(int function)
{
    if (function >= 0 && function < instr_session.function_count)
        return instr_session.function_names[function];
    return function == 0 ? "" : NULL;
}

static void publish_sample(const instr_thread *thread, const instr_sample *sample)
{
    struct instr_thread_slot *slot = instr_slot_of(thread);
    if (__atomic_load_n(&slot->plugins_ready, __ATOMIC_ACQUIRE))
        INSTR_EACH_THREAD_HOOK(sample, slot, sample);
    instr_cost_of_sample(slot, sample->time);
}

static void publish_blocked_sample(const instr_thread *thread, const instr_sample *sample)
{
    struct instr_thread_slot *slot = instr_slot_of(thread);
    if (__atomic_load_n(&slot->plugins_ready, __ATOMIC_ACQUIRE))
        INSTR_EACH_THREAD_HOOK(blocked_sample, slot, sample);
}

static const struct instr_usage *usage_of(const instr_thread *thread)
{
    return &instr_slot_of(thread)->usage.total;
}

static void live_usage_of(const instr_thread *thread, struct instr_usage *usage)
{
    instr_usage_read_live(&instr_slot_of(thread)->usage, usage);
}

static const void *find_service(const char *name)
{
    for (int i = 0; i < service_count; i++)
        if (strcmp(services[i].name, name) == 0)
            return services[i].service;
    return NULL;
}

int instr_layer_provide(const char *name, const void *service)
{
    if (instr_phase() > INSTR_STARTING || find_service(name))
        return INSTR_ESTATE;
    if (service_count == MOST_SERVICES || strlen(name) >= sizeof services->name)
        return INSTR_ETOOMANY;
    snprintf(services[service_count].name, sizeof services->name, "%s", name);
    services[service_count++].service = service;
    return 0;
}

static int add_runtime(const instr_runtime *runtime)
{
    if (instr_phase() > INSTR_STARTING)
        return INSTR_ESTATE;
    if (!instr_source_lines_start(instr_heap_get) || !instr_unwind_declare_source_lines())
        return INSTR_ENOMEM;
    return instr_runtimes_add(runtime);
}

int instr_host_service_count(void)
{
    return service_count;
}

void instr_host_truncate_services(int count)
{
    service_count = count;
}

const instr_host instr_host_services = {
    .abi = INSTR_PLUGIN_ABI,
    .size = sizeof(instr_host),
    .process = &instr_session.process,
    .option = get_option,
    .log = log_message,
    .fail = fail,
    .ticks = read_ticks,
    .ticks_per_second = instr_clock_ticks_per_second,
    .table = declare_table,
    .row = find_row,
    .record = record_row,
    .append = append_row,
    .kept_level = kept_level,
    .string = instr_string,
    .address = instr_unwind_address,
    .stack = capture_stack,
    .thread = calling_thread,
    .thread_state = thread_state,
    .measuring = is_measuring,
    .region_begin = instr_region_begin,
    .region_end = instr_region_end,
    .mpi_call = current_mpi_call,
    .mpi_function_name = mpi_function_name,
    .publish_sample = publish_sample,
    .provide = instr_layer_provide,
    .service = find_service,
    .allocate = instr_heap_get,
    .release = instr_heap_put,
    .publish_blocked_sample = publish_blocked_sample,
    .usage = usage_of,
    .live_usage = live_usage_of,
    .suspended_since = instr_suspended_since,
    .open_apart = instr_fd_threads_open,
    .allows_system_call = instr_seccomp_allows_call,
    .add_runtime = add_runtime,
    .source_address = instr_source_line_address,
    .read_memory = instr_peek_each,
};
