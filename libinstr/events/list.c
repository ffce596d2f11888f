#include "base/error.h"
#include "events/definitions.h"
#include "events/formula.h"
#include "events/resolve.h"

#include <errno.h>
#include <instr/events.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MOST_EVENTS = 128, MOST_METRICS = 128 };

struct instr_event_list {
    char *names[MOST_EVENTS];
    instr_metric metrics[MOST_METRICS]; /* which own their formulas */
    int name_count, metric_count;
};

static int position_of(const instr_event_list *list, const char *name)
{
    for (int i = 0; i < list->name_count; i++)
        if (strcasecmp(list->names[i], name) == 0)
            return i;
    return -1;
}

static int add_event(instr_event_list *list, const char *name)
{
    if (position_of(list, name) >= 0)
        return 0;
    struct instr_event event;
    int result = instr_event_resolve(name, &event);
    if (result < 0 && result != INSTR_EUNSUPPORTED)
        return result;
    if (list->name_count == MOST_EVENTS)
        return instr_fail(INSTR_ETOOMANY, "a list holds at most %d events", MOST_EVENTS);
    if (!(list->names[list->name_count] = strdup(name)))
        return instr_fail(INSTR_ENOMEM, "out of memory for a list of events");
    list->name_count++;
    return 0;
}

struct expansion {
    instr_event_list *list;
    int result;
};

static double add_needed(const char *name, void *user)
{
    struct expansion *expansion = user;
    if (expansion->result == 0)
        expansion->result = add_event(expansion->list, name);
    return 0;
}

static int add_events_of(instr_event_list *list, const char *formula)
{
    struct expansion expansion = {.list = list};
    double unused;
    instr_formula_evaluate(formula, add_needed, &expansion, 1, &unused);
    return expansion.result;
}

/* A different number for each listed event, so that no difference of two is 0. */
static double stand_in(const char *name, void *list)
{
    int position = position_of(list, name);
    return position < 0 ? NAN : 1.0 / (position + 2);
}

static bool needs_only_listed_events(instr_event_list *list, const char *formula)
{
    double value = NAN;
    if (strchr(formula, '{'))
        instr_formula_evaluate(formula, stand_in, list, NAN, &value);
    return !isnan(value);
}

static bool has_metric(const instr_event_list *list, const char *name)
{
    for (int i = 0; i < list->metric_count; i++)
        if (strcasecmp(list->metrics[i].name, name) == 0)
            return true;
    return false;
}

/* The formula's events are all listed, but perhaps in other letter case. */
static void respell(const instr_event_list *list, char *formula)
{
    for (char *name = formula; (name = strchr(name, '{'));) {
        char *end = strchr(++name, '}');
        *end = '\0';
        memcpy(name, list->names[position_of(list, name)], end - name);
        *end = '}';
    }
}

static int add_metric(instr_event_list *list, const struct instr_definition *line)
{
    if (has_metric(list, line->name))
        return 0;
    if (list->metric_count == MOST_METRICS)
        return instr_fail(INSTR_ETOOMANY, "a list holds at most %d metrics", MOST_METRICS);
    char *formula = strdup(line->formula);
    if (!formula)
        return instr_fail(INSTR_ENOMEM, "out of memory for a list of events");
    respell(list, formula);
    list->metrics[list->metric_count++] =
        (instr_metric){line->name, line->group, line->unit, formula,
                       instr_definition_describe(line->group, line->name)};
    return 0;
}

static bool is_metric_in_force(const struct instr_definition *line)
{
    return *line->group && *line->formula && instr_definition_find(line->group, line->name) == line;
}

static int add_group(instr_event_list *list, const char *group)
{
    const struct instr_definition *line;
    bool empty = true;
    for (size_t i = 0; (line = instr_definition_at(i)); i++) {
        if (strcasecmp(line->group, group) != 0 || !is_metric_in_force(line))
            continue;
        empty = false;
        int result = add_events_of(list, line->formula);
        if (result < 0 || (result = add_metric(list, line)) < 0)
            return instr_fail(result, "in the metric group %s: %s", group, instr_last_error());
    }
    /* Listed under its own name, it is reported as unavailable. */
    return empty ? add_event(list, group) : 0;
}

/* The ratios of listed events. Only those for every CPU, so that libpfm4 need not be loaded. */
static void add_possible_metrics(instr_event_list *list)
{
    const struct instr_definition *line;
    for (size_t i = 0; (line = instr_definition_at(i)); i++)
        if (*line->group && !*line->cpus && needs_only_listed_events(list, line->formula) &&
            is_metric_in_force(line))
            add_metric(list, line);
}

static int create(instr_event_list **created, const char *text)
{
    if (created)
        *created = NULL;
    if (!created || !text)
        return instr_fail(INSTR_EINVAL, "instr_event_list_create needs a place and a text");
    instr_event_list *list = calloc(1, sizeof *list);
    char *copy = strdup(text), *cursor = copy;
    int result = list && copy ? 0 : instr_fail(INSTR_ENOMEM, "out of memory for a list of events");
    for (const char *item; list && result == 0 && (item = instr_event_next_name(&cursor));)
        result = instr_definition_group(item) ? add_group(list, item) : add_event(list, item);
    free(copy);
    if (!list || result < 0) {
        instr_event_list_destroy(list);
        return result;
    }
    add_possible_metrics(list);
    *created = list;
    return 0;
}

int instr_event_list_create(instr_event_list **list, const char *text)
{
    int saved_errno = errno;
    return instr_keep_errno(create(list, text), saved_errno);
}

void instr_event_list_destroy(instr_event_list *list)
{
    for (int i = 0; list && i < list->name_count; i++)
        free(list->names[i]);
    for (int i = 0; list && i < list->metric_count; i++)
        free((char *)list->metrics[i].formula);
    free(list);
}

const char *instr_event_list_name(const instr_event_list *list, int index)
{
    return list && index >= 0 && index < list->name_count ? list->names[index] : NULL;
}

const instr_metric *instr_event_list_metric(const instr_event_list *list, int index)
{
    return list && index >= 0 && index < list->metric_count ? &list->metrics[index] : NULL;
}

struct counted {
    const instr_event_list *list;
    const int64_t *counts;
};

static double count_of(const char *name, void *user)
{
    const struct counted *counted = user;
    int64_t count = counted->counts[position_of(counted->list, name)];
    return count == INSTR_NOT_MEASURED ? NAN : (double)count;
}

double instr_event_list_evaluate(const instr_event_list *list, int index, const int64_t *counts,
                                 double seconds)
{
    const instr_metric *metric = instr_event_list_metric(list, index);
    double value = NAN;
    if (metric)
        instr_formula_evaluate(metric->formula, count_of, &(struct counted){list, counts}, seconds,
                               &value);
    return value;
}
