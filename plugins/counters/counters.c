/* The counters plugin: a set for each thread, read at each flush, region and sample. */
#include "counters/selection.h"
#include "counters/service.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/resource.h>

#define DEFAULT_EVENTS                                                                             \
    "cycles,instructions,cache-misses,branch-misses,task-clock,page-faults,context-switches"

enum { TOTAL_EVENT, TOTAL_VALUE, TOTAL_ESTIMATED };

static const instr_column total_columns[] = {
    {"event", INSTR_STRING, INSTR_KEY, INSTR_TIMELINE | INSTR_UNFOLDED, NULL, "as it was typed"},
    {"value", INSTR_INTEGER, INSTR_SUM, INSTR_TIMELINE, NULL, "in the event's unit"},
    {"estimated", INSTR_INTEGER, INSTR_MAX, 0, NULL, "1 if it was counted only part of the time"},
};

enum { REGION_PATH, REGION_EVENT, REGION_VALUE };

static const instr_column region_columns[] = {
    {"path", INSTR_STRING, INSTR_KEY, 0, NULL, "the region, as in core/regions"},
    {"event", INSTR_STRING, INSTR_KEY, INSTR_UNFOLDED, NULL, "as it was typed"},
    {"value", INSTR_INTEGER, INSTR_SUM, 0, NULL, "in the region and those within it"},
};

struct counted_thread {
    instr_set *set; /* NULL if the thread is not counted; read it through hold_set */
    int readers;    /* handlers and region hooks that hold the set */
    int count;
    bool lost;
    struct counted_thread *next;
    int64_t *rows[INSTR_SET_MAX_EVENTS];
    int64_t recorded[INSTR_SET_MAX_EVENTS]; /* how much of each count is in its row */
    int64_t *region_starts;                 /* `count` values for each depth */
};

static const instr_host *host;
static struct instr_selection selection;
static instr_table *totals, *regions;

/* Only the serial hooks use these. */
static struct counted_thread *living;
static int64_t spare_descriptors;
static bool paused, warned;
static bool has_run[INSTR_SET_MAX_EVENTS]; /* on any thread */

static struct instr_counters_service service;
static const char *service_names[INSTR_COUNTERS_SERVICE_MAX];
static const char *service_units[INSTR_COUNTERS_SERVICE_MAX];
static int service_events[INSTR_COUNTERS_SERVICE_MAX];

/* The stopping thread may take a set from a thread that outlives the run. */
static instr_set *hold_set(struct counted_thread *thread)
{
    __atomic_add_fetch(&thread->readers, 1, __ATOMIC_SEQ_CST);
    return __atomic_load_n(&thread->set, __ATOMIC_SEQ_CST);
}

static void release_set(struct counted_thread *thread)
{
    __atomic_sub_fetch(&thread->readers, 1, __ATOMIC_SEQ_CST);
}

static void add_count(int64_t *cell, int64_t count)
{
    if (instr_cell_get(cell) == INSTR_NOT_MEASURED)
        instr_cell_set(cell, count);
    else
        instr_cell_add(cell, count);
}

/* What was counted before stays. */
static void add_unknown(int64_t *cell)
{
    if (instr_cell_get(cell) == 0)
        instr_cell_set(cell, INSTR_NOT_MEASURED);
}

/* ---- Totals ---- */

/* A count of part of a thread's life would pass for the whole, so it is taken back. */
static void give_up(struct counted_thread *thread, const char *reason)
{
    thread->lost = true;
    for (int i = 0; i < thread->count; i++) {
        if (thread->recorded[i])
            instr_cell_add(&thread->rows[i][TOTAL_VALUE], -thread->recorded[i]);
        add_unknown(&thread->rows[i][TOTAL_VALUE]);
        instr_cell_max(&thread->rows[i][TOTAL_ESTIMATED], 1);
    }
    if (!warned)
        host->log(host, INSTR_LOG_WARNING, "the counters leave out some threads: %s", reason);
    warned = true;
}

static void record_totals(struct counted_thread *thread, bool is_final)
{
    instr_reading readings[INSTR_SET_MAX_EVENTS];
    if (!thread->set || thread->lost)
        return;
    if (instr_set_read_details(thread->set, readings) < 0) {
        give_up(thread, instr_last_error());
        return;
    }
    for (int i = 0; i < thread->count; i++) {
        int64_t *row = thread->rows[i], value = readings[i].value;
        bool unknown = value == INSTR_NOT_MEASURED;
        instr_cell_max(&row[TOTAL_ESTIMATED], readings[i].estimated || (unknown && is_final));
        /* An idle thread's 0 must not become the total of an event that never ran. */
        has_run[i] |= readings[i].running_ns != 0;
        if (unknown || !has_run[i]) {
            add_unknown(&row[TOTAL_VALUE]);
            continue;
        }
        add_count(&row[TOTAL_VALUE], value - thread->recorded[i]);
        thread->recorded[i] = value;
    }
}

static void thread_flush(const instr_thread *info, void *state)
{
    (void)info;
    record_totals(state, false);
}

/* ---- Threads ---- */

static int open_set(instr_set **set, const instr_thread *info, int count)
{
    instr_set_options options = {.size = sizeof options,
                                 .domain = selection.domain,
                                 .id = info->tid,
                                 .flags = INSTR_SET_MULTIPLEX};
    int result = instr_set_create(set, &options);
    for (int i = 0; i < count && result >= 0; i++)
        result = instr_set_add(*set, selection.events[i].name);
    return result < 0 || paused ? result : instr_set_start(*set);
}

static void record_uncounted_events(const instr_thread *info)
{
    const char *name;
    for (int i = 0; (name = instr_event_list_name(selection.list, i)); i++)
        add_unknown(&host->row(totals, info, (int64_t[]){host->string(name)})[TOTAL_VALUE]);
}

static void thread_start(const instr_thread *info, void *state)
{
    struct counted_thread *thread = state;
    if (info->index == 0)
        record_uncounted_events(info);
    thread->count = info->index == 0 ? selection.count : selection.per_thread;
    for (int i = 0; i < thread->count; i++)
        thread->rows[i] = host->row(totals, info, &selection.events[i].cell);
    if (thread->count == 0)
        return;
    if (spare_descriptors < selection.descriptors) {
        give_up(thread, "the job would run short of descriptors; raise `ulimit -n`, or count "
                        "fewer events");
        return;
    }
    instr_set *set = NULL;
    if (open_set(&set, info, thread->count) < 0) {
        give_up(thread, instr_last_error());
        instr_set_destroy(set);
        return;
    }
    spare_descriptors -= selection.descriptors;
    thread->next = living;
    living = thread;
    __atomic_store_n(&thread->set, set, __ATOMIC_SEQ_CST);
}

static void thread_stop(const instr_thread *info, void *state)
{
    (void)info;
    struct counted_thread *thread = state, **link = &living;
    if (!thread->set)
        return;
    record_totals(thread, true);
    while (*link != thread)
        link = &(*link)->next;
    *link = thread->next;
    instr_set *set = __atomic_exchange_n(&thread->set, NULL, __ATOMIC_SEQ_CST);
    if (__atomic_load_n(&thread->readers, __ATOMIC_SEQ_CST) > 0) {
        instr_set_stop(set); /* the run is ending, and the thread is still reading */
        return;
    }
    instr_set_destroy(set);
    free(thread->region_starts);
    spare_descriptors += selection.descriptors;
}

static void pause_threads(int now_paused)
{
    paused = now_paused;
    for (const struct counted_thread *thread = living; thread; thread = thread->next) {
        if (paused)
            instr_set_stop(thread->set);
        else
            instr_set_start(thread->set);
    }
}

/* ---- Regions ---- */

static void begin_region(struct counted_thread *thread, instr_set *set, int depth)
{
    if (!thread->region_starts) {
        size_t values = (size_t)INSTR_MAX_REGION_DEPTH * thread->count;
        if (!(thread->region_starts = malloc(values * sizeof(int64_t))))
            return;
        for (size_t i = 0; i < values; i++)
            thread->region_starts[i] = INSTR_NOT_MEASURED;
    }
    instr_set_read(set, &thread->region_starts[depth * thread->count]);
}

static void region_begin(const instr_thread *info, void *state, const instr_region *region)
{
    (void)info;
    if (!regions)
        return;
    instr_set *set = hold_set(state);
    if (set)
        begin_region(state, set, region->depth);
    release_set(state);
}

static void end_region(const instr_thread *info, struct counted_thread *thread, instr_set *set,
                       const instr_region *region)
{
    int64_t now[INSTR_SET_MAX_EVENTS];
    instr_set_read(set, now);
    const int64_t *start = &thread->region_starts[region->depth * thread->count];
    for (int i = 0; i < thread->count; i++) {
        int64_t *row =
            host->row(regions, info, (int64_t[]){region->path, selection.events[i].cell});
        if (now[i] == INSTR_NOT_MEASURED || start[i] == INSTR_NOT_MEASURED)
            add_unknown(&row[REGION_VALUE]);
        else
            add_count(&row[REGION_VALUE], now[i] > start[i] ? now[i] - start[i] : 0);
    }
}

static void region_end(const instr_thread *info, void *state, const instr_region *region)
{
    struct counted_thread *thread = state;
    if (!regions)
        return;
    instr_set *set = hold_set(thread);
    if (set && thread->region_starts)
        end_region(info, thread, set, region);
    release_set(thread);
}

/* ---- The service ---- */

static int read_for_service(const instr_thread *info, int64_t *values)
{
    struct counted_thread *thread = host->thread_state(host, info);
    int64_t all[INSTR_SET_MAX_EVENTS];
    instr_set *set = hold_set(thread);
    int result = set ? instr_set_read_perf(set, all) : INSTR_ESTATE;
    release_set(thread);
    for (int i = 0; i < service.count && result == 0; i++)
        values[i] = all[service_events[i]];
    return result;
}

static int provide_service(void)
{
    service = (struct instr_counters_service){
        .names = service_names, .units = service_units, .read = read_for_service};
    for (int i = 0; i < selection.per_thread && service.count < INSTR_COUNTERS_SERVICE_MAX; i++) {
        if (selection.events[i].from_plugin)
            continue;
        service_names[service.count] = selection.events[i].name;
        service_units[service.count] = selection.events[i].unit;
        service_events[service.count++] = i;
    }
    return host->provide(INSTR_COUNTERS_SERVICE, &service);
}

/* ---- Options and start ---- */

static bool is_off(const char *value)
{
    return strcasecmp(value, "off") == 0;
}

static int explain(int result, char *why, size_t why_size)
{
    if (result < 0)
        snprintf(why, why_size, "%s", instr_last_error());
    return result;
}

static int check_events(const char *value, char *why, size_t why_size)
{
    instr_event_list *list = NULL;
    int result = is_off(value) ? 0 : instr_event_list_create(&list, value);
    instr_event_list_destroy(list);
    return explain(result, why, why_size);
}

static int check_metrics(const char *value, char *why, size_t why_size)
{
    return explain(*value ? instr_metrics_check(value) : 0, why, why_size);
}

static int check_switch(const char *value, char *why, size_t why_size)
{
    if (is_off(value) || strcasecmp(value, "on") == 0)
        return 0;
    snprintf(why, why_size, "use 'on' or 'off'");
    return INSTR_EINVAL;
}

/* Most of the limit stays the application's. */
static int64_t descriptor_budget(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur > INT32_MAX)
        return INT32_MAX;
    return (int64_t)limit.rlim_cur * 3 / 8;
}

static int start(const instr_host *given)
{
    host = given;
    const char *events = host->option(host, "events");
    int result = instr_selection_make(&selection, host, is_off(events) ? "" : events,
                                      strcmp(events, DEFAULT_EVENTS) == 0);
    if (result < 0)
        return result;
    totals = host->table(host, &(instr_table_spec){INSTR_TABLE_OF(total_columns), .name = "totals",
                                                   .description = "each thread's counts",
                                                   .version = 1, .max_rows = 128});
    if (!totals)
        return host->fail(host, "no room for its tables");
    if (!is_off(host->option(host, "regions")))
        regions =
            host->table(host, &(instr_table_spec){INSTR_TABLE_OF(region_columns), .name = "regions",
                                                  .description = "counts by region", .version = 1});
    spare_descriptors = descriptor_budget();
    return provide_service();
}

static const instr_option options[] = {
    {"events", DEFAULT_EVENTS, "events and metric groups to count, or off; see `instr events`",
     check_events, "INSTR_EVENTS"},
    {"metrics", "", "a file of your own metric groups and derived events", check_metrics,
     "INSTR_METRICS"},
    {"regions", "on", "off: regions record only their time, with no system call", check_switch},
    {NULL},
};

const instr_plugin instr_plugin_counters = {
    INSTR_PLUGIN_HEADER,
    .name = "counters",
    .description = "hardware and software events, for each thread and region",
    .thread_state_size = sizeof(struct counted_thread),
    .options = options,
    .start = start,
    .pause = pause_threads,
    .thread_start = thread_start,
    .thread_stop = thread_stop,
    .thread_flush = thread_flush,
    .region_begin = region_begin,
    .region_end = region_end,
};
