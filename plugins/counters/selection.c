#include "counters/selection.h"

#include "schema/counters.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

static const instr_column event_columns[] = SCHEMA_COLUMNS(TABLE_COUNTERS_EVENTS_COLUMNS);
static const instr_column metric_columns[] = SCHEMA_COLUMNS(TABLE_COUNTERS_METRICS_COLUMNS);

static const char *const sources[] = {[INSTR_SOURCE_PERF] = "perf",
                                      [INSTR_SOURCE_RECORD] = "records",
                                      [INSTR_SOURCE_PLUGIN] = "plugin"};
static const char *const scopes[] = {
    [INSTR_PER_THREAD] = "thread", [INSTR_PER_RANK] = "rank", [INSTR_PER_NODE] = "node"};
static const char *const domains[] = {
    [INSTR_DOMAIN_USER] = "user", [INSTR_DOMAIN_KERNEL] = "kernel", [INSTR_DOMAIN_BOTH] = "both"};

#define ITEM(name) (1u << INSTR_##name)

/* The kernel keeps these for every thread anyway. With a modifier, they are perf events. */
static unsigned usage_items_of(const char *name)
{
    static const struct {
        const char *name;
        unsigned items;
    } events[] = {
        {"task-clock", ITEM(CPU_NS)},
        {"page-faults", ITEM(MINOR_FAULTS) | ITEM(MAJOR_FAULTS)},
        {"faults", ITEM(MINOR_FAULTS) | ITEM(MAJOR_FAULTS)},
        {"minor-faults", ITEM(MINOR_FAULTS)},
        {"major-faults", ITEM(MAJOR_FAULTS)},
        {"context-switches", ITEM(VOLUNTARY_SWITCHES) | ITEM(INVOLUNTARY_SWITCHES)},
        {"cs", ITEM(VOLUNTARY_SWITCHES) | ITEM(INVOLUNTARY_SWITCHES)},
    };
    for (size_t i = 0; i < sizeof events / sizeof *events; i++)
        if (strcasecmp(name, events[i].name) == 0)
            return events[i].items;
    return 0;
}

/* What the one warning says. */
struct shortfall {
    int count;
    bool refused;
    char names[200], reason[512];
};

static void note_missing(struct shortfall *shortfall, const char *name, bool refused,
                         const char *reason)
{
    size_t used = strlen(shortfall->names);
    if (used + strlen(name) + sizeof ", , ..." < sizeof shortfall->names)
        snprintf(shortfall->names + used, sizeof shortfall->names - used, "%s%s", used ? ", " : "",
                 name);
    else if (!strstr(shortfall->names, "..."))
        snprintf(shortfall->names + used, sizeof shortfall->names - used, ", ...");
    /* A refusal has a cure, which matters more than missing hardware. */
    if (shortfall->count++ == 0 || (refused && !shortfall->refused))
        snprintf(shortfall->reason, sizeof shortfall->reason, "%s", reason);
    shortfall->refused |= refused;
}

static void keep(struct instr_selection *selection, const instr_event_info *info, const char *name,
                 int64_t cell)
{
    struct instr_selected_event *event = &selection->events[selection->count++];
    if (info->scope == INSTR_PER_THREAD) {
        struct instr_selected_event *first_wider = &selection->events[selection->per_thread++];
        memmove(first_wider + 1, first_wider, (size_t)(event - first_wider) * sizeof *event);
        event = first_wider;
    }
    unsigned items = usage_items_of(name);
    *event =
        (struct instr_selected_event){.name = name,
                                      .cell = cell,
                                      .source = items                                 ? FROM_USAGE
                                                : info->source == INSTR_SOURCE_PLUGIN ? FROM_PLUGIN
                                                                                      : FROM_PERF,
                                      .usage_items = items};
    snprintf(event->unit, sizeof event->unit, "%s", info->unit);
}

/* Fills in the event's row, and returns why it is unavailable, or NULL. */
static const char *try_event(struct instr_selection *selection, const instr_host *host,
                             instr_set *trial, const char *name, int64_t *cells, bool *refused)
{
    unsigned items = usage_items_of(name);
    instr_event_info info = {.size = sizeof info,
                             .unit = items == ITEM(CPU_NS) ? "ns" : "",
                             .meaning = "",
                             .scope = INSTR_PER_THREAD,
                             .domain = INSTR_DOMAIN_BOTH};
    int index = items ? 0 : instr_set_add(trial, name);
    *refused =
        index == INSTR_EDENIED || (index < 0 && strstr(instr_last_error(), "perf_event_open"));
    if (!items && (index < 0 || instr_set_event_info(trial, index, &info) < 0))
        return instr_last_error();
    const instr_process *process = host->process;
    bool for_node = info.scope == INSTR_PER_NODE && process->ranks > 1;
    if (for_node && process->node_rank < 0)
        return "it counts for a whole node, and the launcher does not say which ranks share one";
    if (!for_node || process->node_rank == 0)
        keep(selection, &info, name, cells[COL_COUNTERS_EVENTS_EVENT]);
    cells[COL_COUNTERS_EVENTS_AVAILABLE] = 1;
    cells[COL_COUNTERS_EVENTS_SOURCE] = host->string(items ? "usage" : sources[info.source]);
    cells[COL_COUNTERS_EVENTS_UNIT] = host->string(info.unit);
    cells[COL_COUNTERS_EVENTS_SCOPE] = host->string(scopes[info.scope]);
    cells[COL_COUNTERS_EVENTS_DOMAIN] = host->string(domains[info.domain]);
    cells[COL_COUNTERS_EVENTS_MEANING] = host->string(info.meaning);
    return NULL;
}

static int try_events(struct instr_selection *selection, const instr_host *host, instr_table *table,
                      struct shortfall *shortfall)
{
    instr_set *trial;
    instr_set_options options = {
        .size = sizeof options, .domain = INSTR_DOMAIN_ALLOWED, .flags = INSTR_SET_MULTIPLEX};
    if (instr_set_create(&trial, &options) < 0)
        return host->fail(host, "%s", instr_last_error());
    const char *name;
    for (int i = 0; (name = instr_event_list_name(selection->list, i)); i++) {
        int64_t cells[TABLE_COUNTERS_EVENTS_WIDTH] = {
            [COL_COUNTERS_EVENTS_EVENT] = host->string(name), [COL_COUNTERS_EVENTS_POSITION] = i};
        bool refused;
        const char *reason = try_event(selection, host, trial, name, cells, &refused);
        if (reason) {
            note_missing(shortfall, name, refused, reason);
            cells[COL_COUNTERS_EVENTS_REASON] = host->string(reason);
        }
        host->record(table, NULL, cells);
    }
    instr_set_destroy(trial);
    return 0;
}

static void record_metrics(const instr_event_list *list, const instr_host *host, instr_table *table)
{
    const instr_metric *metric;
    for (int i = 0; (metric = instr_event_list_metric(list, i)); i++)
        host->record(table, NULL,
                     (int64_t[]){host->string(metric->name), host->string(metric->formula),
                                 host->string(metric->unit), host->string(metric->group), i,
                                 host->string(metric->description)});
}

int instr_selection_make(struct instr_selection *selection, const instr_host *host,
                         const char *text, bool is_default)
{
    instr_table *events = host->table(
        host,
        &(instr_table_spec){INSTR_TABLE_OF(event_columns), .scope = INSTR_PER_RANK,
                            .name = SCHEMA_NAME(TABLE_COUNTERS_EVENTS),
                            .description = "the events asked for", .version = 1, .max_rows = 128});
    instr_table *metrics = host->table(
        host, &(instr_table_spec){INSTR_TABLE_OF(metric_columns), .scope = INSTR_PER_RANK,
                                  .name = SCHEMA_NAME(TABLE_COUNTERS_METRICS),
                                  .description = "figures derived from events", .version = 1,
                                  .max_rows = 128});
    if (!events || !metrics)
        return host->fail(host, "no room for its tables");
    if (instr_event_list_create(&selection->list, text) < 0)
        return host->fail(host, "%s", instr_last_error());
    record_metrics(selection->list, host, metrics);

    selection->is_default = is_default;
    struct shortfall shortfall = {0};
    int result = try_events(selection, host, events, &shortfall);
    if (shortfall.count && (!is_default || shortfall.refused || selection->count == 0))
        host->log(host, INSTR_LOG_WARNING, "not counting %s: %s", shortfall.names,
                  shortfall.reason);
    return result;
}
