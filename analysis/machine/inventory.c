#include "machine/inventory.h"

#include "events/definitions.h"
#include "events/names.h"
#include "events/resolve.h"
#include "present/grid.h"
#include "present/json.h"
#include "store/memory.h"

#include <instr/instr.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct search {
    char *const *words;
    json_t *found;
};

static bool is_wanted(const struct search *search, const char *name, const char *source,
                      const char *description)
{
    for (char *const *word = search->words; *word; word++)
        if (strcasestr(name, *word) || strcasestr(description, *word) ||
            strcasecmp(source, *word) == 0)
            return true;
    return !*search->words;
}

static bool is_listed(const struct search *search, const char *name)
{
    EACH_JSON (entry, search->found)
        if (strcasecmp(text_at(entry, "name"), name) == 0)
            return true;
    return false;
}

/* NULL if it opens. */
static const char *why_not(const char *name)
{
    instr_set *set = NULL;
    instr_set_options options = {
        .size = sizeof options, .domain = INSTR_DOMAIN_ALLOWED, .flags = INSTR_SET_MULTIPLEX};
    bool opens = instr_set_create(&set, &options) == 0 && instr_set_add(set, name) == 0;
    const char *reason = opens ? NULL : memory_format("%s", instr_last_error());
    instr_set_destroy(set);
    return reason;
}

static json_t *entry_for(const char *name, const char *source, const char *description,
                         const char *reason)
{
    return json_pack("{sosssosbso}", "name", json_text(name), "source", source, "description",
                     json_text_or_null(description), "available", !reason, "reason",
                     json_text(reason));
}

static json_t *hexadecimal(uint64_t value)
{
    return json_sprintf("0x%llx", (unsigned long long)value);
}

static void add_event(const char *name, const char *source, const char *description, void *user)
{
    struct search *search = user;
    if (!is_wanted(search, name, source, description))
        return;
    struct instr_event event;
    bool resolves = instr_event_resolve(name, &event) == 0;
    json_t *entry = entry_for(name, source, description, why_not(name)), *terms = json_array();
    for (int i = 0; resolves && i < event.term_count; i++) {
        const struct instr_event_term *term = &event.terms[i];
        const struct perf_event_attr *attr = &term->attr;
        for (int unit = 0; unit < (term->unit_count ?: 1); unit++)
            json_array_append_new(
                terms,
                json_pack("{sisIsososo}", "coefficient", term->coefficient, "type",
                          (json_int_t)(term->units ? term->units[unit].type : attr->type), "config",
                          hexadecimal(attr->config), "config1", hexadecimal(attr->config1),
                          "config2", hexadecimal(attr->config2)));
    }
    json_put(entry, "unit", json_text_or_null(resolves ? event.unit : ""));
    json_put(entry, "terms", terms);
    json_array_append_new(search->found, entry);
}

/* A group is available if all of its events are. */
static json_t *describe_group(const char *group, const instr_event_list *list)
{
    json_t *events = json_array(), *metrics = json_array();
    const char *name, *reason = NULL, *description = "";
    for (int i = 0; (name = instr_event_list_name(list, i)); i++) {
        json_array_append_new(events, json_text(name));
        reason = reason ? reason : why_not(name);
    }
    const instr_metric *metric;
    for (int i = 0; (metric = instr_event_list_metric(list, i)); i++) {
        if (strcasecmp(metric->group, group) != 0)
            continue;
        description = memory_format("%s%s%s", description, *description ? ", " : "", metric->name);
        json_array_append_new(metrics, json_pack("{sosososo}", "name", json_text(metric->name),
                                                 "unit", json_text_or_null(metric->unit), "formula",
                                                 json_text(metric->formula), "description",
                                                 json_text(metric->description)));
    }
    json_t *entry = entry_for(group, "group", description, reason);
    json_put(entry, "events", events);
    json_put(entry, "metrics", metrics);
    return entry;
}

static void add_groups(struct search *search)
{
    const struct instr_definition *line;
    for (size_t i = 0; (line = instr_definition_at(i)); i++) {
        if (!*line->group || is_listed(search, line->group))
            continue;
        instr_event_list *list;
        json_t *entry = instr_event_list_create(&list, line->group) == 0
                            ? describe_group(line->group, list)
                            : entry_for(line->group, "group", "", instr_last_error());
        if (is_wanted(search, line->group, "group", text_at(entry, "description")))
            json_array_append(search->found, entry);
        json_decref(entry);
        instr_event_list_destroy(list);
    }
}

json_t *inventory_take(char *const *words)
{
    struct search search = {words, json_array()};
    add_groups(&search);
    instr_event_each(add_event, &search);
    for (; *words; words++) {
        struct instr_event event;
        if (!is_listed(&search, *words) && instr_event_resolve(*words, &event) == 0)
            add_event(*words, event.source, "", &search);
    }
    return search.found;
}

/* ---- Text ---- */

enum { MOST_EXPLAINED = 4 };

static const struct section {
    const char *source, *title;
    bool always_whole;
} sections[] = {
    {"group", "Metric groups", true},
    {"generic", "Generic events", true},
    {"preset", "PAPI presets and derived events"},
    {"sysfs", "Events of the kernel's PMUs"},
    {"plugin", "Plugins' counters", true},
    {"native", "This CPU's own events"},
    {"raw", "Raw codes"},
    {"breakpoint", "Breakpoints"},
};

static void add_row(struct grid *grid, enum style style, const char *mark, const char *name,
                    const char *text)
{
    grid_cell(grid, style, "%s", mark);
    grid_cell(grid, STYLE_STRONG, "%s", name);
    grid_text(grid, text);
}

static void add_details(struct grid *grid, const json_t *entry)
{
    EACH_JSON (item, json_object_get(entry, "metrics"))
        add_row(grid, STYLE_PLAIN, "", "",
                memory_format("%s = %s", text_at(item, "name"), text_at(item, "formula")));
    if (strcmp(text_at(entry, "source"), "breakpoint") != 0)
        EACH_JSON (item, json_object_get(entry, "terms"))
            add_row(grid, STYLE_PLAIN, "", "",
                    memory_format("%+d x type %lld, config %s",
                                  (int)json_integer_value(json_object_get(item, "coefficient")),
                                  json_integer_value(json_object_get(item, "type")),
                                  text_at(item, "config")));
    if (*text_at(entry, "reason"))
        add_row(grid, STYLE_PLAIN, "", "", text_at(entry, "reason"));
}

static bool is_from(const json_t *entry, const char *source)
{
    return strcmp(text_at(entry, "source"), source) == 0;
}

static size_t count_from(const json_t *inventory, const char *source)
{
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(inventory); i++)
        count += is_from(json_array_get(inventory, i), source);
    return count;
}

static void print_section(const struct section *section, const json_t *inventory, bool everything,
                          struct page *page)
{
    struct grid *grid = grid_create(">opens|<name|~");
    size_t count = count_from(inventory, section->source), opening = 0;
    for (size_t i = 0; i < json_array_size(inventory); i++) {
        const json_t *entry = json_array_get(inventory, i);
        if (!is_from(entry, section->source))
            continue;
        bool opens = json_is_true(json_object_get(entry, "available"));
        opening += opens;
        if (opens || everything || section->always_whole)
            add_row(grid, opens ? STYLE_GOOD : STYLE_FAINT, opens ? "yes" : "no",
                    text_at(entry, "name"), text_at(entry, "description"));
        if (everything && count <= MOST_EXPLAINED)
            add_details(grid, entry);
    }
    if (count)
        page_heading(page, section->title, "%zu of %zu open here", opening, count);
    grid_print(grid, page);
}

void inventory_print(const json_t *inventory, bool everything, FILE *output)
{
    struct page page = page_on(output);
    for (size_t i = 0; i < sizeof sections / sizeof *sections; i++)
        print_section(&sections[i], inventory, everything, &page);
    if (everything)
        return;
    page_end_line(&page);
    page_note(&page, "`instr events --all` also lists what does not open, `instr events WORD` "
                     "searches and says why, and `instr doctor` checks the machine.");
}
