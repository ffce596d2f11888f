/* The counters plugin: each thread's counts, read at each flush, region and sample. */
#include "schema/counters.h"
#include "counters/sources.h"
#include "counters/totals.h"
#include "util/on_off.h"
#include <instr/service_counters.h>

#include <stdio.h>
#include <string.h>

#define DEFAULT_EVENTS                                                                             \
    "cycles,instructions,cache-misses,branch-misses,task-clock,page-faults,context-switches"

static const instr_column total_columns[] = SCHEMA_COLUMNS(TABLE_COUNTERS_TOTALS_COLUMNS);
static const instr_column region_columns[] = SCHEMA_COLUMNS(TABLE_COUNTERS_REGIONS_COLUMNS);

/* Opening a thread's hardware counters takes some hundreds of microseconds. Once threads keep
 * ending sooner than is worth that, the default events are opened for only a few, and for those
 * that live until a flush. The counts of the rest are estimated from their CPU time. */
enum { SHORT_LIFE_NS = 20000000, SHORT_LIVES_COUNTED = 8, NS_BETWEEN_OPENINGS = 50000000 };

/* Of CPU time. Events that take turns get one every few tens of milliseconds at worst. */
enum { LONGEST_WAIT_NS = 500000000 };

struct counted_event {
    struct count_total total;
    struct count_part before_opening; /* the estimate for a thread that was put off */
    instr_reading last_turn;          /* the latest reading that found it had run */
};

struct counted_thread {
    struct count_sources sources;
    bool lost[FROM_USAGE + 1];
    bool perf_is_put_off;
    int64_t started_at_ns; /* of CPU time, once instr's own work on its start was done */
    struct counted_event events[INSTR_SET_MAX_EVENTS];
    int64_t *region_starts; /* `count` values for each depth */
};

static const instr_host *host;
static struct instr_selection selection;
static instr_table *totals, *regions;

/* Only the serial hooks use these. */
static struct {
    int in_a_row;
    uint64_t next_opening;                       /* in ticks */
    double cpu_ns, counts[INSTR_SET_MAX_EVENTS]; /* of those that were counted */
} short_lives;
static bool paused, yielded;
static bool has_run[INSTR_SET_MAX_EVENTS]; /* on any thread */

static struct instr_counters_service service;
static const char *service_names[INSTR_COUNTERS_SERVICE_MAX];
static const char *service_units[INSTR_COUNTERS_SERVICE_MAX];
static int service_events[INSTR_COUNTERS_SERVICE_MAX];

static int64_t used(const struct counted_thread *thread, enum instr_usage_item item)
{
    int64_t now = host->usage(thread->sources.thread)->of[item];
    int64_t start = thread->sources.start.of[item];
    return now < 0 ? 0 : now - (start < 0 ? 0 : start);
}

/* ---- Totals ---- */

static void leave_out(struct counted_thread *thread, int event)
{
    instr_total_record(
        &thread->events[event].total,
        (struct count_part){INSTR_NOT_MEASURED, .cpu_ns = used(thread, INSTR_CPU_NS)});
}

static void give_up(struct counted_thread *thread, enum count_source source, const char *reason)
{
    static bool warned;
    thread->lost[source] = true;
    if (!warned)
        host->log(host, INSTR_LOG_WARNING, "the counters leave out some threads: %s", reason);
    warned = true;
}

static void note_yield(void)
{
    if (!yielded)
        host->log(host, INSTR_LOG_WARNING,
                  "the program opened hardware counters of its own, so instr stopped using them");
    yielded = true;
}

/* Scaling makes up for the turns of other events, but not for a long stretch without any: the
 * start of a run says nothing about the rest. So the count stays as it was before that stretch. */
static struct count_part part_so_far(struct counted_event *event, instr_reading now,
                                     bool has_yielded, int64_t cpu_ns)
{
    if (now.running_ns == INSTR_NOT_MEASURED)
        return (struct count_part){now.value, false, cpu_ns,
                                   now.value == INSTR_NOT_MEASURED ? 0 : cpu_ns};
    if (now.running_ns > event->last_turn.running_ns)
        event->last_turn = now;
    bool has_stalled = now.enabled_ns - event->last_turn.enabled_ns >= LONGEST_WAIT_NS;
    instr_reading kept = has_stalled ? event->last_turn : now;
    int64_t spanned = has_stalled || has_yielded ? kept.enabled_ns : cpu_ns;
    spanned = spanned < cpu_ns ? spanned : cpu_ns;
    bool took_turns = kept.estimated || kept.value == INSTR_NOT_MEASURED;
    double share =
        took_turns && kept.enabled_ns ? (double)kept.running_ns / (double)kept.enabled_ns : 1;
    struct count_part part = {kept.value, kept.estimated, cpu_ns,
                              (int64_t)((double)spanned * share), cpu_ns - spanned};
    if (part.counted_ns < cpu_ns / 100 * INSTR_LEAST_COVERAGE_PERCENT)
        part.value = INSTR_NOT_MEASURED;
    return part;
}

static void record_event(struct counted_thread *thread, int i, instr_reading reading)
{
    struct counted_event *event = &thread->events[i];
    const struct count_part *guess = &event->before_opening;
    bool has_yielded = instr_sources_have_yielded(&thread->sources, i);
    if (has_yielded)
        note_yield();
    struct count_part part =
        part_so_far(event, reading, has_yielded, used(thread, INSTR_CPU_NS) - guess->cpu_ns);
    /* An idle thread's 0 must not become the total of an event that never ran. */
    has_run[i] |= reading.running_ns != 0;
    if (!has_run[i])
        part = (struct count_part){INSTR_NOT_MEASURED, .cpu_ns = part.cpu_ns};
    part.cpu_ns += guess->cpu_ns;
    if (guess->value == INSTR_NOT_MEASURED) {
        part.left_out_ns += guess->cpu_ns;
    } else if (part.value != INSTR_NOT_MEASURED) {
        part.value += guess->value;
        part.estimated |= guess->estimated;
    }
    instr_total_record(&event->total, part);
}

static void record_source(struct counted_thread *thread, enum count_source source)
{
    instr_reading readings[INSTR_SET_MAX_EVENTS];
    if (!thread->lost[source] && source != FROM_USAGE && !thread->sources.sets[source])
        return;
    /* Without the first thread's counts, those of MPI's idle threads would pass for the total. */
    static bool first_thread_lost[FROM_USAGE + 1];
    if (!thread->lost[source] &&
        (first_thread_lost[source] ||
         instr_sources_read_details(&thread->sources, source, readings) < 0)) {
        first_thread_lost[source] |= thread->sources.thread->index == 0;
        give_up(thread, source, instr_last_error());
    }
    for (int i = 0; i < thread->sources.count; i++)
        if (selection.events[i].source == source && thread->lost[source])
            leave_out(thread, i);
        else if (selection.events[i].source == source)
            record_event(thread, i, readings[i]);
}

static void record_totals(struct counted_thread *thread)
{
    for (int source = 0; source <= FROM_USAGE; source++)
        record_source(thread, source);
}

/* ---- Threads ---- */

static int64_t working_ns(const struct counted_thread *thread)
{
    int64_t ns = host->usage(thread->sources.thread)->of[INSTR_CPU_NS] - thread->started_at_ns;
    return ns > 0 ? ns : 0;
}

static void open_source(struct counted_thread *thread, enum count_source source)
{
    if (instr_sources_include(&thread->sources, source) &&
        instr_sources_open(&thread->sources, source, paused) < 0)
        give_up(thread, source, instr_last_error());
}

static bool puts_perf_off(void)
{
    if (!selection.is_default || short_lives.in_a_row < SHORT_LIVES_COUNTED)
        return false;
    uint64_t now = host->ticks();
    if (now < short_lives.next_opening)
        return true;
    short_lives.next_opening =
        now + (uint64_t)(host->ticks_per_second() * NS_BETWEEN_OPENINGS / 1e9);
    return false;
}

static void estimate_so_far(struct counted_thread *thread)
{
    thread->perf_is_put_off = false;
    double share = (double)working_ns(thread) / short_lives.cpu_ns;
    for (int i = 0; i < thread->sources.count; i++) {
        if (selection.events[i].source != FROM_PERF)
            continue;
        struct counted_event *event = &thread->events[i];
        event->before_opening = (struct count_part){
            has_run[i] && !yielded ? (int64_t)(short_lives.counts[i] * share) : INSTR_NOT_MEASURED,
            true, used(thread, INSTR_CPU_NS)};
        instr_total_record(&event->total, event->before_opening);
    }
}

static void note_life(const struct counted_thread *thread)
{
    if (used(thread, INSTR_WALL_NS) >= SHORT_LIFE_NS) {
        short_lives.in_a_row = 0;
    } else if (!thread->lost[FROM_PERF] && working_ns(thread) > 0) {
        short_lives.in_a_row += short_lives.in_a_row < SHORT_LIVES_COUNTED;
        short_lives.cpu_ns += (double)working_ns(thread);
        for (int i = 0; i < thread->sources.count; i++)
            short_lives.counts[i] += (double)thread->events[i].total.recorded.value;
    }
}

static void thread_flush(const instr_thread *info, void *state)
{
    (void)info;
    struct counted_thread *thread = state;
    if (thread->perf_is_put_off && used(thread, INSTR_WALL_NS) >= SHORT_LIFE_NS) {
        estimate_so_far(thread);
        open_source(thread, FROM_PERF);
    }
    record_totals(thread);
}

static void record_uncounted_events(const instr_thread *info)
{
    const char *name;
    for (int i = 0; (name = instr_event_list_name(selection.list, i)); i++)
        instr_count_add_unknown(
            &host->row(totals, info, (int64_t[]){host->string(name)})[COL_COUNTERS_TOTALS_VALUE]);
}

static void thread_start(const instr_thread *info, void *state)
{
    struct counted_thread *thread = state;
    if (info->index == 0)
        record_uncounted_events(info);
    instr_sources_begin(&thread->sources, info);
    for (int i = 0; i < thread->sources.count; i++)
        thread->events[i].total.row = host->row(totals, info, &selection.events[i].cell);
    open_source(thread, FROM_PLUGIN);
    if (!(thread->perf_is_put_off = puts_perf_off()))
        open_source(thread, FROM_PERF);
    struct instr_usage now = *host->usage(info);
    if (instr_sources_include(&thread->sources, FROM_PERF) &&
        pthread_equal(info->handle, pthread_self()))
        host->live_usage(info, &now);
    thread->started_at_ns = now.of[INSTR_CPU_NS] > 0 ? now.of[INSTR_CPU_NS] : 0;
}

static void thread_stop(const instr_thread *info, void *state)
{
    (void)info;
    struct counted_thread *thread = state;
    record_totals(thread);
    if (thread->perf_is_put_off)
        estimate_so_far(thread);
    else if (thread->sources.sets[FROM_PERF])
        note_life(thread);
    instr_sources_close(&thread->sources);
    /* One that outlives the run may still be in a region's hook. */
    if (info == host->thread())
        host->release(thread->region_starts);
}

static void pause_threads(int now_paused)
{
    paused = now_paused;
}

static void thread_pause(const instr_thread *info, void *state, int now_paused)
{
    (void)info;
    instr_sources_pause(&((struct counted_thread *)state)->sources, now_paused);
}

/* ---- Regions ---- */

static void region_begin(const instr_thread *info, void *state, const instr_region *region)
{
    (void)info;
    struct counted_thread *thread = state;
    size_t count = thread->sources.count, values = INSTR_MAX_REGION_DEPTH * count;
    if (!regions || !count)
        return;
    if (!thread->region_starts) {
        if (!(thread->region_starts = host->allocate(values * sizeof(int64_t))))
            return;
        for (size_t i = 0; i < values; i++)
            thread->region_starts[i] = INSTR_NOT_MEASURED;
    }
    instr_sources_read(&thread->sources, NULL, &thread->region_starts[region->depth * count]);
}

static void region_end(const instr_thread *info, void *state, const instr_region *region)
{
    struct counted_thread *thread = state;
    if (!thread->region_starts)
        return;
    int64_t now[INSTR_SET_MAX_EVENTS];
    instr_sources_read(&thread->sources, NULL, now);
    const int64_t *start = &thread->region_starts[region->depth * thread->sources.count];
    for (int i = 0; i < thread->sources.count; i++) {
        int64_t *row =
            host->row(regions, info, (int64_t[]){region->path, selection.events[i].cell});
        if (now[i] == INSTR_NOT_MEASURED || start[i] == INSTR_NOT_MEASURED)
            instr_count_add_unknown(&row[COL_COUNTERS_REGIONS_VALUE]);
        else
            instr_count_add(&row[COL_COUNTERS_REGIONS_VALUE],
                            now[i] > start[i] ? now[i] - start[i] : 0);
    }
}

/* ---- The service ---- */

static void read_for_service(const instr_thread *info, const struct instr_usage *usage,
                             int64_t *values)
{
    struct counted_thread *thread = host->thread_state(host, info);
    int64_t all[INSTR_SET_MAX_EVENTS];
    instr_sources_read(&thread->sources, usage, all);
    for (int i = 0; i < service.count; i++)
        values[i] = all[service_events[i]];
}

static int provide_service(void)
{
    service = (struct instr_counters_service){
        .names = service_names, .units = service_units, .read = read_for_service};
    for (int i = 0; i < selection.per_thread && service.count < INSTR_COUNTERS_SERVICE_MAX; i++) {
        if (selection.events[i].source == FROM_PLUGIN)
            continue;
        service_names[service.count] = selection.events[i].name;
        service_units[service.count] = selection.events[i].unit;
        service_events[service.count++] = i;
    }
    return host->provide(INSTR_COUNTERS_SERVICE, &service);
}

/* ---- Options and start ---- */

static int explain(int result, char *why, size_t why_size)
{
    if (result < 0)
        snprintf(why, why_size, "%s", instr_last_error());
    return result;
}

static int check_events(const char *value, char *why, size_t why_size)
{
    instr_event_list *list = NULL;
    int result = instr_text_is_off(value) ? 0 : instr_event_list_create(&list, value);
    instr_event_list_destroy(list);
    return explain(result, why, why_size);
}

static int check_metrics(const char *value, char *why, size_t why_size)
{
    return explain(*value ? instr_metrics_check(value) : 0, why, why_size);
}

static int check_switch(const char *value, char *why, size_t why_size)
{
    if (instr_text_is_off(value) || instr_text_is_on(value))
        return 0;
    snprintf(why, why_size, "use 'on' or 'off'");
    return INSTR_EINVAL;
}

static int start(const instr_host *given)
{
    host = given;
    const char *events = host->option(host, "events");
    int result = instr_selection_make(&selection, host, instr_text_is_off(events) ? "" : events,
                                      strcmp(events, DEFAULT_EVENTS) == 0);
    if (result < 0)
        return result;
    totals = host->table(host, &(instr_table_spec){INSTR_TABLE_OF(total_columns),
                                                   .name = SCHEMA_NAME(TABLE_COUNTERS_TOTALS),
                                                   .description = "each thread's counts",
                                                   .version = 1, .max_rows = 128});
    if (!totals)
        return host->fail(host, "no room for its tables");
    if (!instr_text_is_off(host->option(host, "regions")))
        regions =
            host->table(host, &(instr_table_spec){INSTR_TABLE_OF(region_columns),
                                                  .name = SCHEMA_NAME(TABLE_COUNTERS_REGIONS),
                                                  .description = "counts by region", .version = 1});
    instr_sources_start(&selection, host);
    return provide_service();
}

static const instr_option options[] = {
    {"events", DEFAULT_EVENTS, "events and metric groups to count, or off; see `instr events`",
     check_events, "INSTR_EVENTS"},
    {"metrics", "", "a file of your own metric groups and derived events", check_metrics,
     "INSTR_METRICS", INSTR_OPTION_IS_PATH},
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
    .thread_pause = thread_pause,
    .thread_start = thread_start,
    .thread_stop = thread_stop,
    .thread_flush = thread_flush,
    .region_begin = region_begin,
    .region_end = region_end,
};
