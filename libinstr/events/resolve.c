#include "events/resolve.h"

#include "base/environment.h"
#include "base/error.h"
#include "base/heap.h"
#include "base/text.h"
#include "catalog/counters.h"
#include "events/definitions.h"
#include "events/native.h"
#include "events/sources.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static int plugin_resolve(const char *name, struct instr_event *event)
{
    event->counter = instr_catalog_find_counter(name);
    if (!event->counter)
        return INSTR_NOT_MINE;
    event->source = "plugin";
    snprintf(event->unit, sizeof event->unit, "%s",
             event->counter->unit ? event->counter->unit : "");
    return 0;
}

/* The cheapest first: perf's names load nothing. A plugin's "read" would pass for a raw code. */
static int (*const resolvers[])(const char *name, struct instr_event *event) = {
    instr_generic_resolve,    instr_breakpoint_resolve, instr_sysfs_resolve,
    instr_derived_resolve,    plugin_resolve,           instr_raw_resolve,
    instr_tracepoint_resolve, instr_native_resolve,
};

struct visitor {
    instr_event_visitor visit;
    void *user;
};

static void visit_counter(const char *plugin, const instr_counter *counter, void *user)
{
    const struct visitor *visitor = user;
    char name[INSTR_LONGEST_EVENT_NAME + 1];
    snprintf(name, sizeof name, "%s::%s", plugin, counter->name);
    visitor->visit(name, "plugin", counter->description ? counter->description : "", visitor->user);
}

static void each_but_derived(instr_event_visitor visit, void *user)
{
    instr_generic_each(visit, user);
    instr_sysfs_each(visit, user);
    instr_catalog_each_counter(visit_counter, &(struct visitor){visit, user});
    instr_native_each(visit, user);
}

void instr_event_each(instr_event_visitor visit, void *user)
{
    each_but_derived(visit, user);
    instr_derived_each(visit, user);
}

/* There are thousands of names, and most are ruled out by their length alone. */
static void offer(const char *name, const char *source, const char *description, void *user)
{
    (void)source, (void)description;
    struct instr_nearest *nearest = user;
    size_t least = labs((long)strlen(name) - (long)strlen(nearest->typed));
    if (least <= 1 + strlen(nearest->typed) / 3 && (!*nearest->best || least < nearest->distance))
        instr_nearest_offer(nearest, name);
}

static int unknown(const char *name)
{
    if (instr_definition_group(name))
        return instr_fail(
            INSTR_EUNKNOWN,
            "'%s' is a metric group, not one event; 'instr events %s' lists its events", name,
            name);
    if (instr_definitions_problem())
        return instr_fail(INSTR_EUNKNOWN, "unknown event '%s', and INSTR_METRICS is unusable: %s",
                          name, instr_definitions_problem());
    struct instr_nearest nearest = {.typed = name};
    each_but_derived(offer, &nearest);
    const struct instr_definition *line;
    for (size_t i = 0; (line = instr_definition_at(i)); i++)
        offer(*line->group ? line->group : line->name, "", "", &nearest);
    if (instr_nearest_is_close(&nearest))
        return instr_fail(INSTR_EUNKNOWN, "unknown event '%s'; did you mean '%s'?", name,
                          nearest.best);
    if (!instr_native_cpu())
        return instr_fail(INSTR_EUNKNOWN, "unknown event '%s'; a CPU's own names need %s (libpfm4)",
                          name, PFM_SONAME);
    return instr_fail(INSTR_EUNKNOWN, "unknown event '%s'; 'instr events' lists them", name);
}

static int resolve(const char *typed, struct instr_event *event)
{
    *event = (struct instr_event){.scale = 1};
    char copy[INSTR_LONGEST_EVENT_NAME + 1];
    if (snprintf(copy, sizeof copy, "%s", typed) >= (int)sizeof copy)
        return instr_fail(INSTR_EINVAL, "the event '%.40s...' is longer than %d characters", typed,
                          INSTR_LONGEST_EVENT_NAME);
    const char *name = instr_text_trim(copy);
    if (!*name)
        return instr_fail(INSTR_EINVAL, "an event's name is empty");
    for (size_t i = 0; i < sizeof resolvers / sizeof *resolvers; i++) {
        int result = resolvers[i](name, event);
        if (result == INSTR_EUNKNOWN && resolvers[i] == instr_native_resolve)
            break; /* a misspelt mask */
        if (result < 0)
            return instr_fail(result, "%s: %s", name, instr_last_error());
        if (result == 0)
            return 0;
    }
    return unknown(name);
}

/* A measurement asks for the same names on every thread, where reading files and calling malloc
 * would disturb the program. Their meaning is fixed once the environment is. */
static struct known_name {
    struct known_name *next;
    struct instr_event event;
    char name[];
} * known_names;

static void remember(const char *name, const struct instr_event *event)
{
    enum { MOST_KNOWN = 256 };
    static int count;
    struct known_name *known = __atomic_add_fetch(&count, 1, __ATOMIC_RELAXED) <= MOST_KNOWN
                                   ? instr_heap_get(sizeof *known + strlen(name) + 1)
                                   : NULL;
    if (!known)
        return;
    known->event = *event;
    memcpy(known->name, name, strlen(name) + 1);
    while (!__atomic_compare_exchange_n(&known_names, &known->next, known, true, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED))
        continue;
}

int instr_event_resolve(const char *name, struct instr_event *event)
{
    for (const struct known_name *known = __atomic_load_n(&known_names, __ATOMIC_ACQUIRE); known;
         known = known->next)
        if (strcmp(known->name, name) == 0) {
            *event = known->event;
            return 0;
        }
    int error = resolve(name, event);
    if (!error && instr_environment_is_frozen())
        remember(name, event);
    return error;
}

/* Where the item at `start` ends. A breakpoint's slash has no partner. */
static char *end_of_item(char *start)
{
    char *end = start + strcspn(start, ",/");
    if (*end == '/' && strncasecmp(start, "mem:", 4) != 0 && strchr(end + 1, '/'))
        end = strchr(end + 1, '/');
    return end + strcspn(end, ",");
}

char *instr_event_next_name(char **cursor)
{
    char *start = *cursor;
    while (start && (isspace((unsigned char)*start) || *start == ','))
        start++;
    if (!start || !*start)
        return *cursor = NULL;
    char *end = end_of_item(start);
    *cursor = *end ? end + 1 : NULL;
    *end = '\0';
    return instr_text_trim(start);
}
