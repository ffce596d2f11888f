/* A set's life, and changes to its events and target. */
#include "counters/set.h"

#include "base/error.h"
#include "base/heap.h"
#include "base/sized.h"
#include "counters/caller.h"
#include "counters/open.h"
#include "counters/overflow.h"
#include "counters/yield.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

int instr_set_require_owner(const instr_set *set)
{
    if (!set)
        return instr_fail(INSTR_EINVAL, "the set is NULL; make one with instr_set_create");
    if (set->owner != getpid())
        return instr_fail(INSTR_ESTATE, "the set is the parent process's; create another here");
    return 0;
}

int instr_set_require_stopped(const instr_set *set)
{
    int error = instr_set_require_owner(set);
    if (!error && set->started)
        return instr_fail(INSTR_ESTATE, "the set is started; call instr_set_stop first");
    return error;
}

int instr_set_require_event(const instr_set *set, int event)
{
    int error = instr_set_require_owner(set);
    if (!error && (event < 0 || event >= set->event_count))
        return instr_fail(INSTR_EINVAL, "the set has no event %d; use what instr_set_add returned",
                          event);
    return error;
}

static int choose_target(instr_set_options *options, int target, int id)
{
    if (target < 0 || target > INSTR_TARGET_CPU || id < 0)
        return instr_fail(INSTR_EINVAL, "the target must be an instr_target, and its id 0 or more");
    if (target == INSTR_TARGET_CPU && options->flags & INSTR_SET_START_ON_EXEC)
        return instr_fail(INSTR_EINVAL, "INSTR_SET_START_ON_EXEC needs a thread or process");
    options->target = target;
    options->id = id || target == INSTR_TARGET_CPU ? id
                  : target == INSTR_TARGET_THREAD  ? instr_caller_tid()
                                                   : getpid();
    return 0;
}

static int take_options(instr_set_options *options, const instr_set_options *given)
{
    int error = given ? instr_copy_options(options, sizeof *options, given) : 0;
    if (error)
        return error;
    if (options->domain > INSTR_DOMAIN_ALLOWED)
        return instr_fail(INSTR_EINVAL, "%u is not an instr_domain", options->domain);
    if (options->flags &
        ~(INSTR_SET_MULTIPLEX | INSTR_SET_START_ON_EXEC | INSTR_SET_YIELD | INSTR_SET_SHARE))
        return instr_fail(INSTR_EINVAL, "%#x is not made of instr_set_flags", options->flags);
    return choose_target(options, (int)options->target, options->id);
}

static int create(instr_set **result, const instr_set_options *options)
{
    if (!result)
        return instr_fail(INSTR_EINVAL, "instr_set_create needs a place for the new set");
    instr_caller_watch_forks();
    instr_set *set = *result = instr_heap_get(sizeof *set);
    if (!set)
        return instr_fail(INSTR_ENOMEM, "out of memory for a set");
    set->owner = getpid();
    set->generation = instr_caller_generation();
    int error = take_options(&set->options, options);
    if (!error)
        error = instr_set_reopen(set);
    if (error) {
        instr_set_destroy(set);
        *result = NULL;
    }
    return error;
}

int instr_set_create(instr_set **set, const instr_set_options *options)
{
    int saved_errno = errno;
    return instr_keep_errno(create(set, options), saved_errno);
}

static void destroy_event(struct instr_set_event *event)
{
    instr_overflow_forget(&event->watch);
    instr_heap_put(event->name);
    instr_heap_put(event);
}

void instr_set_destroy(instr_set *set)
{
    if (!set)
        return;
    int saved_errno = errno;
    instr_set_close(set);
    for (int i = 0; i < set->event_count; i++)
        destroy_event(set->events[i]);
    instr_heap_put(set);
    errno = saved_errno;
}

static int count_core_kinds(const struct instr_event *event)
{
    int kinds = 0;
    for (int i = 0; i < event->term_count; i++) {
        int first = 0;
        while (event->terms[first].core_pmu != event->terms[i].core_pmu)
            first++;
        kinds += first == i && event->terms[i].core_pmu;
    }
    return kinds;
}

/* Values are integers, so the kernel's large units become small ones. */
static void choose_unit(struct instr_set_event *event)
{
    const instr_counter *counter = event->resolved.counter;
    event->unit = counter && counter->unit ? counter->unit : event->resolved.unit;
    event->scale = counter ? 1 : event->resolved.scale;
    if (!counter && strcmp(event->unit, "Joules") == 0) {
        event->unit = "uJ";
        event->scale *= 1e6;
    } else if (!counter && strcmp(event->unit, "MiB") == 0) {
        event->unit = "bytes";
        event->scale *= 1 << 20;
    }
}

static int add(instr_set *set, const char *name)
{
    int error = instr_set_require_stopped(set);
    if (error)
        return error;
    if (!name)
        return instr_fail(INSTR_EINVAL, "the event's name is NULL");
    if (set->event_count == INSTR_SET_MAX_EVENTS)
        return instr_fail(INSTR_ETOOMANY, "a set holds %d events; put %s in another",
                          INSTR_SET_MAX_EVENTS, name);
    struct instr_set_event *event = instr_heap_get(sizeof *event);
    if (!event || !(event->name = instr_heap_copy_text(name))) {
        instr_heap_put(event);
        return instr_fail(INSTR_ENOMEM, "out of memory for %s", name);
    }
    error = instr_event_resolve(name, &event->resolved);
    if (error >= 0) {
        event->core_kinds = count_core_kinds(&event->resolved);
        choose_unit(event);
        set->events[set->event_count++] = event;
        error = instr_set_open_last(set);
    }
    if (!error)
        return set->event_count - 1;
    destroy_event(event);
    return error;
}

int instr_set_add(instr_set *set, const char *name)
{
    int saved_errno = errno;
    return instr_keep_errno(add(set, name), saved_errno);
}

static int remove_event(instr_set *set, const char *name)
{
    int error = instr_set_require_stopped(set);
    if (error)
        return error;
    if (!name)
        return instr_fail(INSTR_EINVAL, "the event's name is NULL");
    int index = 0;
    while (index < set->event_count && strcasecmp(set->events[index]->name, name) != 0)
        index++;
    if (index == set->event_count)
        return instr_fail(INSTR_EUNKNOWN, "the set has no %s; use the name it was added by", name);

    instr_set_close(set);
    struct instr_set_event **slot = &set->events[index], *event = *slot;
    size_t later = (--set->event_count - index) * sizeof *slot;
    memmove(slot, slot + 1, later);
    error = instr_set_reopen(set);
    if (!error) {
        destroy_event(event);
        return 0;
    }
    memmove(slot + 1, slot, later);
    *slot = event;
    set->event_count++;
    return instr_set_restore(set, error);
}

int instr_set_remove(instr_set *set, const char *name)
{
    int saved_errno = errno;
    return instr_keep_errno(remove_event(set, name), saved_errno);
}

static int attach(instr_set *set, int target, int id)
{
    int error = instr_set_require_stopped(set);
    if (error)
        return error;
    instr_set_options before = set->options;
    error = choose_target(&set->options, target, id);
    if (error || !(error = instr_set_reopen(set)))
        return error;
    set->options = before;
    return instr_set_restore(set, error);
}

int instr_set_attach(instr_set *set, int target, int id)
{
    int saved_errno = errno;
    return instr_keep_errno(attach(set, target, id), saved_errno);
}

int instr_set_detach(instr_set *set)
{
    return instr_set_attach(set, INSTR_TARGET_THREAD, 0);
}

int instr_set_size(const instr_set *set)
{
    return set ? set->event_count : INSTR_EINVAL;
}

static uint32_t scope_of(const instr_set *set, const struct instr_event *event)
{
    if (event->counter)
        return event->counter->scope;
    if (event->flags & INSTR_EVENT_NODE_WIDE || set->options.target == INSTR_TARGET_CPU)
        return INSTR_PER_NODE;
    return set->options.target == INSTR_TARGET_PROCESS ? INSTR_PER_RANK : INSTR_PER_THREAD;
}

int instr_set_event_info(const instr_set *set, int index, instr_event_info *info)
{
    int saved_errno = errno;
    int error = instr_set_require_event(set, index);
    if (error)
        return error;
    const struct instr_set_event *event = set->events[index];
    instr_event_info known = {
        .source = event->source,
        .name = event->name,
        .unit = event->unit,
        .scope = scope_of(set, &event->resolved),
        .domain = instr_event_is_clock(&event->resolved) ? INSTR_DOMAIN_BOTH : event->domain,
        .can_interrupt = instr_overflow_can_interrupt(set, event),
        .derived = event->resolved.term_count > (event->core_kinds ?: 1) ||
                   event->resolved.terms[0].unit_count > 1,
        .meaning = event->resolved.meaning ?: "",
        .yielded = event->resolved.flags & INSTR_EVENT_HARDWARE && instr_set_has_yielded(set),
    };
    return instr_keep_errno(instr_copy_result(info, &known, sizeof known), saved_errno);
}
