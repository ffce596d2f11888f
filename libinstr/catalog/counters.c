#include "catalog/counters.h"

#include "base/environment.h"
#include "base/text.h"
#include "catalog/catalog.h"
#include "catalog/descriptor.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct visitor {
    void (*visit)(const char *plugin, const instr_counter *counter, void *user);
    void *user;
};

/* `plugin_name` may be NULL, to accept any. */
static const instr_counter *find_in(const char *listed, const char *plugin_name, const char *name)
{
    const instr_plugin *plugin;
    if (instr_catalog_load(listed, &plugin) != 0 ||
        (plugin_name && strcasecmp(plugin->name, plugin_name) != 0))
        return NULL;
    for (const instr_counter *counter = plugin->counters; counter->name; counter++)
        if (counter->read && strcasecmp(counter->name, name) == 0)
            return counter;
    return NULL;
}

static const instr_counter *find_in_listed(const char *plugin_name, const char *name)
{
    const char *setting = instr_environment_get("INSTR_PLUGINS");
    char *list = strdup(setting ? setting : ""), *cursor = list;
    const instr_counter *counter = NULL;
    for (char *item; !counter && (item = instr_text_next_item(&cursor));)
        if (*item != '-')
            counter = find_in(item, plugin_name, name);
    free(list);
    return counter;
}

const instr_counter *instr_catalog_find_counter(const char *name)
{
    const char *separator = strstr(name, "::");
    if (!separator)
        return find_in_listed(NULL, name);
    char plugin_name[128];
    snprintf(plugin_name, sizeof plugin_name, "%.*s", (int)(separator - name), name);
    if (!instr_is_identifier(plugin_name))
        return NULL;
    const instr_counter *counter = find_in_listed(plugin_name, separator + 2);
    return counter ? counter : find_in(plugin_name, NULL, separator + 2);
}

static void visit_plugin(const char *name, void *user)
{
    const struct visitor *visitor = user;
    const instr_plugin *plugin;
    if (instr_catalog_load(name, &plugin) != 0)
        return;
    for (const instr_counter *counter = plugin->counters; counter->name; counter++)
        if (counter->read)
            visitor->visit(plugin->name, counter, visitor->user);
}

void instr_catalog_each_counter(void (*visit)(const char *plugin, const instr_counter *counter,
                                              void *user),
                                void *user)
{
    struct visitor visitor = {visit, user};
    instr_catalog_each_name(visit_plugin, &visitor);
    const char *setting = instr_environment_get("INSTR_PLUGINS");
    char *list = strdup(setting ? setting : ""), *cursor = list;
    for (char *item; (item = instr_text_next_item(&cursor));)
        if (strchr(item, '/'))
            visit_plugin(item, &visitor);
    free(list);
}
