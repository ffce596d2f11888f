#include "counters/sources.h"

static const struct instr_selection *selection;
static const instr_host *host;

void instr_sources_start(const struct instr_selection *chosen, const instr_host *given)
{
    selection = chosen;
    host = given;
}

void instr_sources_begin(struct count_sources *sources, const instr_thread *thread)
{
    sources->thread = thread;
    sources->count = thread->index == 0 ? selection->count : selection->per_thread;
    sources->start = *host->usage(thread);
}

bool instr_sources_include(const struct count_sources *sources, enum count_source source)
{
    for (int i = 0; i < sources->count; i++)
        if (selection->events[i].source == source)
            return true;
    return false;
}

struct opening {
    const struct count_sources *sources;
    enum count_source source;
    instr_set *set;
};

static int open_set(void *pointer)
{
    struct opening *opening = pointer;
    instr_set_options options = {.size = sizeof options,
                                 .domain = INSTR_DOMAIN_ALLOWED,
                                 .id = opening->sources->thread->tid,
                                 .flags = INSTR_SET_MULTIPLEX | INSTR_SET_YIELD};
    int result = instr_set_create(&opening->set, &options);
    for (int i = 0; i < opening->sources->count && result >= 0; i++)
        if (selection->events[i].source == opening->source)
            result = instr_set_add(opening->set, selection->events[i].name);
    result = result < 0 ? result : instr_set_start(opening->set);
    if (result < 0)
        instr_set_destroy(opening->set);
    return result;
}

/* The first read also lets the set learn which thread is calling. */
static bool is_read_directly(instr_set *set)
{
    int64_t values[INSTR_SET_MAX_EVENTS];
    instr_set_read_perf(set, values);
    return instr_set_read_perf(set, values) == 0;
}

/* Descriptors stay out of the program's table, however many threads it has. Only the first thread
 * takes some there, if its samples could not read the counters otherwise. */
static int open_perf_set(struct opening *opening)
{
    int result = host->open_apart(open_set, opening);
    if (opening->sources->thread->index != 0 || (result == 0 && is_read_directly(opening->set)))
        return result;
    if (result == 0)
        instr_set_destroy(opening->set);
    return open_set(opening);
}

int instr_sources_open(struct count_sources *sources, enum count_source source, bool paused)
{
    struct opening opening = {sources, source};
    int result = source == FROM_PERF ? open_perf_set(&opening) : open_set(&opening);
    if (result < 0)
        return result;
    if (paused && instr_set_stop(opening.set) == 0)
        instr_set_reset(opening.set);
    __atomic_store_n(&sources->sets[source], opening.set, __ATOMIC_SEQ_CST);
    return 0;
}

void instr_sources_pause(struct count_sources *sources, bool paused)
{
    for (int source = 0; source < FROM_USAGE; source++)
        if (sources->sets[source])
            (paused ? instr_set_stop : instr_set_start)(sources->sets[source]);
}

void instr_sources_close(struct count_sources *sources)
{
    instr_set *sets[FROM_USAGE];
    for (int source = 0; source < FROM_USAGE; source++)
        sets[source] = __atomic_exchange_n(&sources->sets[source], NULL, __ATOMIC_SEQ_CST);
    bool is_free = __atomic_load_n(&sources->readers, __ATOMIC_SEQ_CST) == 0;
    for (int source = 0; source < FROM_USAGE; source++) {
        if (is_free)
            instr_set_destroy(sets[source]);
        else if (sets[source])
            instr_set_stop(sets[source]);
    }
}

static int64_t sum_of_items(const struct count_sources *sources, const struct instr_usage *usage,
                            unsigned items)
{
    int64_t sum = 0;
    for (; items; items &= items - 1) {
        int64_t now = usage->of[__builtin_ctz(items)],
                start = sources->start.of[__builtin_ctz(items)];
        if (now == INSTR_NOT_MEASURED)
            return now;
        sum += now - (start == INSTR_NOT_MEASURED ? 0 : start);
    }
    return sum;
}

int instr_sources_read_details(struct count_sources *sources, enum count_source source,
                               instr_reading *readings)
{
    instr_reading of_set[INSTR_SET_MAX_EVENTS];
    int result = source == FROM_USAGE ? 0 : instr_set_read_details(sources->sets[source], of_set);
    for (int i = 0, position = 0; i < sources->count && result == 0; i++) {
        const struct instr_selected_event *event = &selection->events[i];
        if (event->source == source && source != FROM_USAGE)
            readings[i] = of_set[position++];
        else if (event->source == source)
            readings[i] = (instr_reading){
                .value = sum_of_items(sources, host->usage(sources->thread), event->usage_items),
                .running_ns = INSTR_NOT_MEASURED};
    }
    return result;
}

bool instr_sources_have_yielded(const struct count_sources *sources, int event)
{
    int position = 0;
    for (int i = 0; i < event; i++)
        position += selection->events[i].source == FROM_PERF;
    instr_event_info info = {.size = sizeof info};
    return selection->events[event].source == FROM_PERF &&
           instr_set_event_info(sources->sets[FROM_PERF], position, &info) == 0 && info.yielded;
}

void instr_sources_read(struct count_sources *sources, const struct instr_usage *of_sample,
                        int64_t *values)
{
    int64_t of_sets[FROM_USAGE][INSTR_SET_MAX_EVENTS];
    int positions[FROM_USAGE] = {0};
    bool known[FROM_USAGE];
    struct instr_usage usage;
    __atomic_add_fetch(&sources->readers, 1, __ATOMIC_SEQ_CST);
    for (int source = 0; source < FROM_USAGE; source++) {
        instr_set *set = __atomic_load_n(&sources->sets[source], __ATOMIC_SEQ_CST);
        known[source] =
            set && (of_sample ? instr_set_read_perf : instr_set_read)(set, of_sets[source]) == 0;
    }
    if (!of_sample && instr_sources_include(sources, FROM_USAGE))
        host->live_usage(sources->thread, &usage);
    __atomic_sub_fetch(&sources->readers, 1, __ATOMIC_SEQ_CST);
    for (int i = 0; i < sources->count; i++) {
        enum count_source source = selection->events[i].source;
        values[i] = source == FROM_USAGE ? sum_of_items(sources, of_sample ?: &usage,
                                                        selection->events[i].usage_items)
                    : known[source]      ? of_sets[source][positions[source]++]
                                         : INSTR_NOT_MEASURED;
    }
}
