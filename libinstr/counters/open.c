#include "counters/open.h"

#include "base/error.h"
#include "base/heap.h"
#include "counters/overflow.h"
#include "counters/switches.h"
#include "counters/yield.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#define LISTING_ATTEMPTS 8

/* Not an error for callers: the set is to be opened again with its hardware events apart. */
#define MUST_SPLIT (-1000)

static uint64_t group_key(const instr_set *set, int index, const struct instr_event_term *term)
{
    const struct instr_set_event *event = set->events[index];
    unsigned flags = event->resolved.flags;
    uint64_t part = event->is_spread ? term - event->resolved.terms : 0;
    uint64_t pmu = flags & INSTR_EVENT_OTHER_PMU ? term->attr.type : term->core_pmu;
    bool apart = set->split && flags & (INSTR_EVENT_HARDWARE | INSTR_EVENT_OTHER_PMU);
    if (apart)
        return (uint64_t)(index + 1) << 48 | part << 32 | pmu;
    /* A group runs whole or not at all, and software events must not wait for a counter. */
    bool may_wait = flags & INSTR_EVENT_HARDWARE &&
                    set->options.flags & (INSTR_SET_MULTIPLEX | INSTR_SET_YIELD);
    return (uint64_t)may_wait << 32 | pmu;
}

static struct instr_group *find_or_add_group(instr_set *set, struct instr_place place, uint64_t key)
{
    for (int i = 0; i < set->group_count; i++) {
        struct instr_group *group = &set->groups[i];
        if (group->key == key && group->place.tid == place.tid && group->place.cpu == place.cpu)
            return group;
    }
    struct instr_group *groups =
        instr_heap_resize(set->groups, (set->group_count + 1) * sizeof *groups);
    if (!groups)
        return NULL;
    set->groups = groups;
    groups[set->group_count] = (struct instr_group){.place = place, .key = key};
    return &groups[set->group_count++];
}

/* Closes the events from index `first` on. */
static void close_events(instr_set *set, int first)
{
    bool is_owner = set->owner == getpid();
    int kept = 0;
    for (int i = 0; i < set->group_count; i++) {
        struct instr_group *group = &set->groups[i];
        int count = group->count;
        while (count > 0 && group->members[count - 1].event >= first)
            count--;
        instr_group_truncate(group, count, is_owner);
        if (count > 0)
            set->groups[kept++] = *group;
    }
    set->group_count = kept;
    for (int i = first; i < set->event_count; i++) {
        struct instr_polled *polled = &set->events[i]->polled;
        if (polled->counter && polled->counter->close)
            polled->counter->close(polled->state);
        *polled = (struct instr_polled){0};
    }
}

void instr_set_close(instr_set *set)
{
    instr_yield_forget(set);
    instr_overflow_disarm(set);
    close_events(set, 0);
    instr_heap_put(set->groups);
    set->groups = NULL;
    set->direct_tid = -1;
    set->health = INSTR_SET_NOT_OPEN;
}

static struct perf_event_attr attr_for(const instr_set *set, const struct instr_set_event *event,
                                       const struct instr_event_term *term)
{
    struct perf_event_attr attr = term->attr;
    attr.exclude_user = event->domain == INSTR_DOMAIN_KERNEL;
    attr.exclude_kernel = event->domain == INSTR_DOMAIN_USER;
    attr.exclude_hv = event->domain != INSTR_DOMAIN_BOTH;
    attr.inherit = set->options.target == INSTR_TARGET_PROCESS;
    attr.enable_on_exec = set->opening_exec;
    if (event->resolved.flags & INSTR_EVENT_NODE_WIDE)
        attr.inherit = attr.enable_on_exec = 0;
    if (event->resolved.flags & INSTR_EVENT_HARDWARE && set->options.target == INSTR_TARGET_THREAD)
        instr_perf_allow_direct_reads(&attr);
    instr_overflow_adjust_attr(set, event, &attr);
    return attr;
}

static int fail_no_room(const instr_set *set, const struct instr_set_event *event)
{
    if (set->split)
        return instr_fail(INSTR_ETOOMANY,
                          "%s needs more counters at once than are free; count its parts instead",
                          event->name);
    if (set->options.flags & INSTR_SET_MULTIPLEX)
        return MUST_SPLIT;
    return instr_fail(INSTR_ETOOMANY,
                      "the hardware has no counter left for %s; remove an event, or create the "
                      "set with INSTR_SET_MULTIPLEX",
                      event->name);
}

/* Returns 1, 0 if the thread has ended, or an instr_error. */
static int open_term(instr_set *set, int index, const struct instr_event_term *term,
                     struct instr_place place)
{
    const struct instr_set_event *event = set->events[index];
    struct instr_member member = {.event = index,
                                  .coefficient = term->coefficient,
                                  .is_hardware = event->resolved.flags & INSTR_EVENT_HARDWARE,
                                  .attr = attr_for(set, event, term)};
    struct instr_group *group = find_or_add_group(set, place, group_key(set, index, term));
    int failure = group ? instr_group_add(group, member) : -ENOMEM;
    if (failure == 0)
        return 1;
    if (failure == -ESRCH) {
        close_events(set, index + 1); /* drops the group, if it is empty */
        return 0;
    }
    if (failure == -EXFULL)
        return fail_no_room(set, event);
    return instr_perf_explain(failure, event->name, &member.attr, place);
}

/* The units of a family may lie on different sockets. Returns as open_term does. */
static int open_units(instr_set *set, int index, struct instr_event_term term)
{
    int result = 0;
    for (int u = 0; u < term.unit_count && result >= 0; u++) {
        struct instr_places cpus = {0};
        term.attr.type = term.units[u].type;
        result = instr_places_of_cpus(&cpus, instr_pmu_cpumask(&term.units[u]));
        for (int p = 0; p < cpus.count && result >= 0; p++)
            result = open_term(set, index, &term, cpus.list[p]);
        instr_places_clear(&cpus);
    }
    return result;
}

static int open_in_domain(instr_set *set, int index, const struct instr_places *places, int domain)
{
    struct instr_set_event *event = set->events[index];
    int opened = 0, result = 0;
    event->source = INSTR_SOURCE_PERF;
    event->domain = domain;
    for (int t = 0; t < event->resolved.term_count && result >= 0; t++) {
        const struct instr_event_term *term = &event->resolved.terms[t];
        if (term->units)
            opened += result = open_units(set, index, *term);
        for (int p = 0; !term->units && p < places->count && result >= 0; p++)
            opened += result = open_term(set, index, term, places->list[p]);
    }
    if (result < 0) {
        close_events(set, index);
        return result;
    }
    return opened ? 0 : instr_places_fail_gone(set->options.id);
}

static int wanted_domain(const instr_set *set, const struct instr_event *event)
{
    const struct perf_event_attr *attr = &event->terms[0].attr;
    /* In user mode, the one would read 0 and the other not open. */
    if (event->flags & (INSTR_EVENT_IN_KERNEL | INSTR_EVENT_OTHER_PMU))
        return INSTR_DOMAIN_BOTH;
    if (!(event->flags & INSTR_EVENT_HAS_DOMAIN))
        return set->options.domain;
    return attr->exclude_kernel ? INSTR_DOMAIN_USER
           : attr->exclude_user ? INSTR_DOMAIN_KERNEL
                                : INSTR_DOMAIN_BOTH;
}

static bool can_use_switch_records(const instr_set *set, const struct instr_event *event)
{
    return set->options.target != INSTR_TARGET_CPU && event->term_count == 1 &&
           event->terms[0].attr.type == PERF_TYPE_SOFTWARE &&
           event->terms[0].attr.config == PERF_COUNT_SW_CONTEXT_SWITCHES;
}

static int open_perf_event(instr_set *set, int index, const struct instr_places *places)
{
    struct instr_set_event *event = set->events[index];
    int domain = wanted_domain(set, &event->resolved);
    bool may_narrow = domain == INSTR_DOMAIN_ALLOWED;
    int error = open_in_domain(set, index, places, may_narrow ? INSTR_DOMAIN_BOTH : domain);
    if (error == INSTR_EDENIED && may_narrow)
        return open_in_domain(set, index, places, INSTR_DOMAIN_USER);
    if (error != INSTR_EDENIED || !can_use_switch_records(set, &event->resolved))
        return error;
    event->source = INSTR_SOURCE_RECORD;
    return instr_switches_open(&event->polled, event->name, places,
                               set->options.target == INSTR_TARGET_PROCESS, set->opening_exec);
}

static int open_plugin_counter(const instr_set *set, struct instr_set_event *event)
{
    const instr_counter *counter = event->resolved.counter;
    bool on_cpu = set->options.target == INSTR_TARGET_CPU;
    if (on_cpu && counter->scope != INSTR_PER_NODE)
        return instr_fail(INSTR_EUNSUPPORTED, "%s counts for a thread or process, not for a CPU",
                          event->name);
    void *state = NULL;
    int id = on_cpu ? set->owner : set->options.id;
    bool is_process = set->options.target != INSTR_TARGET_THREAD;
    int error = counter->open ? counter->open(counter->name, id, is_process, &state) : 0;
    if (error < 0)
        return instr_fail(error, "its plugin cannot open %s (%s); see `instr plugins`", event->name,
                          instr_strerror(error));
    event->source = INSTR_SOURCE_PLUGIN;
    event->domain = INSTR_DOMAIN_BOTH;
    event->polled = (struct instr_polled){.counter = counter, .state = state};
    return 0;
}

static int open_event(instr_set *set, int index, const struct instr_places *places)
{
    struct instr_set_event *event = set->events[index];
    event->zero = (struct instr_tally){0};
    event->highest_estimate = 0;
    if (event->resolved.counter)
        return open_plugin_counter(set, event);
    event->is_spread = false;
    int error = open_perf_event(set, index, places);
    if (error != INSTR_ETOOMANY || !set->split || event->core_kinds ||
        event->resolved.term_count == 1 || event->resolved.flags & INSTR_EVENT_NODE_WIDE)
        return error;
    event->is_spread = true;
    return open_perf_event(set, index, places);
}

static int open_events(instr_set *set, int first, struct instr_places *places)
{
    int error = instr_places_of_target(places, set->options.target, set->options.id);
    for (int i = first; i < set->event_count && !error; i++) {
        error = instr_overflow_choose_delivery(set, set->events[i]);
        if (error)
            break;
        error = open_event(set, i, places);
        if (error == INSTR_EUNSUPPORTED && instr_overflow_fall_back(set->events[i]))
            error = open_event(set, i, places);
    }
    return error;
}

/* A thread that starts meanwhile may inherit all of the events, some or none. */
static int open_all(instr_set *set)
{
    for (int attempt = 1;; attempt++) {
        struct instr_places places = {0};
        instr_set_close(set);
        int error = open_events(set, 0, &places);
        bool again = !error && set->options.target == INSTR_TARGET_PROCESS &&
                     attempt < LISTING_ATTEMPTS &&
                     instr_places_miss_a_thread(&places, set->options.id);
        instr_places_clear(&places);
        if (!again)
            return error;
    }
}

int instr_set_reopen(instr_set *set)
{
    set->split = set->has_run = false;
    set->lost = set->throttled = 0;
    int error = open_all(set);
    if (error == MUST_SPLIT) {
        set->split = true;
        error = open_all(set);
    }
    if (!error)
        error = instr_overflow_arm(set);
    if (error)
        instr_set_close(set);
    else
        set->health = INSTR_SET_SOUND;
    return error;
}

int instr_set_restore(instr_set *set, int error)
{
    char cause[512];
    int saved_errno = errno;
    snprintf(cause, sizeof cause, "%s", instr_last_error());
    instr_set_reopen(set);
    errno = saved_errno;
    return instr_fail(error, "%s", cause);
}

int instr_set_open_last(instr_set *set)
{
    int last = set->event_count - 1, error;
    if (!set->has_run && set->options.target != INSTR_TARGET_PROCESS &&
        !instr_overflow_is_used(set) && instr_set_check(set) == 0) {
        struct instr_places places = {0};
        error = open_events(set, last, &places);
        instr_places_clear(&places);
        if (error)
            close_events(set, last);
        if (error != MUST_SPLIT) {
            set->event_count -= error != 0;
            return error;
        }
    }
    error = instr_set_reopen(set);
    if (!error)
        return 0;
    set->event_count--;
    return instr_set_restore(set, error);
}
