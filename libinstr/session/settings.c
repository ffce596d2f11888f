#include "session/settings.h"

#include "base/environment.h"
#include "base/text.h"
#include "catalog/builtin.h"
#include "catalog/catalog.h"
#include "session/core_options.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { PROBLEM_SIZE = 900 };

void instr_settings_variable(const instr_plugin *plugin, const instr_option *option, char *variable,
                             size_t size)
{
    if (option->variable)
        snprintf(variable, size, "%s", option->variable);
    else
        snprintf(variable, size, "INSTR_%s%s%s", plugin ? plugin->name : "", plugin ? "_" : "",
                 option->name);
    for (; *variable; variable++)
        *variable =
            isalnum((unsigned char)*variable) ? (char)toupper((unsigned char)*variable) : '_';
}

static char *trimmed_copy(const char *text)
{
    char *copy = strdup(text ? text : "");
    if (copy) {
        const char *trimmed = instr_text_trim(copy);
        memmove(copy, trimmed, strlen(trimmed) + 1);
    }
    return copy;
}

static bool is_valid(const struct instr_setting *setting, const char *fallback_value,
                     instr_settings_complaint complain)
{
    char why[512] = "", problem[PROBLEM_SIZE], fallback[256];
    char path[PATH_MAX];
    const char *value = setting->value;
    if (setting->option->flags & INSTR_OPTION_IS_PATH && *value) {
        instr_environment_path(value, path, sizeof path);
        value = path;
    }
    if (!setting->option->check || setting->option->check(value, why, sizeof why) >= 0)
        return true;
    snprintf(problem, sizeof problem, "%s='%.200s' is not valid: %s", setting->variable,
             setting->value, why);
    snprintf(fallback, sizeof fallback, *fallback_value ? "; using the default, %s" : "; ignored%s",
             fallback_value);
    complain(problem, fallback, NULL);
    return false;
}

static bool read_options(struct instr_settings *settings, const instr_plugin *plugin,
                         instr_settings_complaint complain)
{
    const instr_option *option = plugin ? plugin->options : instr_core_options;
    for (; option->name; option++) {
        if (settings->count == INSTR_MAX_SETTINGS)
            return true;
        struct instr_setting *setting = &settings->all[settings->count++];
        *setting = (struct instr_setting){plugin, option};
        instr_settings_variable(plugin, option, setting->variable, sizeof setting->variable);
        const char *default_value = option->default_value ? option->default_value : "";
        setting->value = trimmed_copy(instr_environment_get(setting->variable));
        if (setting->value && (!*setting->value || !is_valid(setting, default_value, complain))) {
            free(setting->value);
            setting->value = strdup(default_value);
        }
        if (!setting->value)
            return false;
        if (!plugin)
            instr_core_option_apply(settings, option->name, setting->value);
    }
    return true;
}

static size_t position_of(const struct instr_settings *settings, const char *name)
{
    size_t at = 0;
    while (at < settings->plugin_count && strcasecmp(settings->plugins[at]->name, name) != 0)
        at++;
    return at;
}

static void add_plugin(struct instr_settings *settings, const char *name,
                       instr_settings_complaint complain)
{
    const instr_plugin *plugin;
    const char *why = NULL;
    if (instr_catalog_load(name, &plugin) != 0) {
        why = instr_last_error();
    } else {
        size_t at = position_of(settings, plugin->name);
        if (at < settings->plugin_count && settings->plugins[at] != plugin)
            why = "another plugin has its name";
        else if (at == INSTR_MAX_PLUGINS)
            why = "there are too many plugins";
        else if (at == settings->plugin_count)
            settings->plugins[settings->plugin_count++] = plugin;
    }
    if (why) {
        char problem[PROBLEM_SIZE];
        snprintf(problem, sizeof problem, "plugin '%.200s' was not loaded: %s", name, why);
        complain(problem, "", name);
    }
}

static void drop_plugin(struct instr_settings *settings, const char *name,
                        instr_settings_complaint complain)
{
    size_t at = position_of(settings, name);
    if (at < settings->plugin_count) {
        memmove(&settings->plugins[at], &settings->plugins[at + 1],
                (--settings->plugin_count - at) * sizeof *settings->plugins);
        return;
    }
    const instr_plugin *plugin;
    if (instr_catalog_load(name, &plugin) == 0)
        return;
    char problem[PROBLEM_SIZE];
    snprintf(problem, sizeof problem, "INSTR_PLUGINS cannot drop '%.200s': %s", name,
             instr_last_error());
    complain(problem, "", NULL);
}

static bool choose_plugins(struct instr_settings *settings, instr_settings_complaint complain)
{
    for (const instr_plugin *const *builtin = instr_builtin_plugins; *builtin; builtin++)
        add_plugin(settings, (*builtin)->name, complain);
    char *list = trimmed_copy(instr_settings_option(settings, NULL, "plugins")), *cursor = list;
    for (char *item; (item = instr_text_next_item(&cursor));) {
        if (*item == '-')
            drop_plugin(settings, instr_text_trim(item + 1), complain);
        else
            add_plugin(settings, item, complain);
        settings->traces |= strcasecmp(item, INSTR_TRACE_PLUGIN) == 0;
    }
    if (!settings->traces && position_of(settings, INSTR_TRACE_PLUGIN) < settings->plugin_count)
        drop_plugin(settings, INSTR_TRACE_PLUGIN, complain);
    free(list);
    return list != NULL;
}

static void offer_options(const char *name, void *nearest)
{
    const instr_plugin *plugin;
    if (instr_catalog_load(name, &plugin) != 0)
        return;
    for (const instr_option *option = plugin->options; option->name; option++) {
        char variable[160];
        instr_settings_variable(plugin, option, variable, sizeof variable);
        instr_nearest_offer(nearest, variable);
    }
}

/* An option of a plugin that is switched off is no mistake. Only the defaults, and a plugin that
 * the variable names, are looked at: the others should not be loaded unasked. */
static void offer_unused_options(const char *name, void *user)
{
    struct instr_nearest *nearest = user;
    if (strncasecmp(nearest->typed + strlen("INSTR_"), name, strlen(name)) == 0)
        offer_options(name, nearest);
}

static void check_name(const struct instr_settings *settings, const char *variable,
                       instr_settings_complaint complain)
{
    struct instr_nearest nearest = {.typed = variable};
    for (size_t i = 0; i < settings->count; i++)
        instr_nearest_offer(&nearest, settings->all[i].variable);
    if (nearest.distance > 0) {
        for (const instr_plugin *const *builtin = instr_builtin_plugins; *builtin; builtin++)
            offer_options((*builtin)->name, &nearest);
        instr_catalog_each_name(offer_unused_options, &nearest);
    }
    if (strcmp(nearest.best, variable) == 0)
        return;
    char problem[PROBLEM_SIZE];
    snprintf(problem, sizeof problem, "%s is not a setting; the nearest is %s", variable,
             nearest.best);
    complain(problem, "", NULL);
}

static void check_names(const struct instr_settings *settings, instr_settings_complaint complain)
{
    for (char **entry = environ; entry && *entry; entry++) {
        if (strncasecmp(*entry, "INSTR_", strlen("INSTR_")) != 0)
            continue;
        char variable[128];
        snprintf(variable, sizeof variable, "%.*s", (int)strcspn(*entry, "="), *entry);
        check_name(settings, variable, complain);
    }
}

struct instr_settings *instr_settings_create(instr_settings_complaint complain)
{
    struct instr_settings *settings = calloc(1, sizeof *settings);
    bool read =
        settings && read_options(settings, NULL, complain) && choose_plugins(settings, complain);
    for (size_t i = 0; read && i < settings->plugin_count; i++)
        read = read_options(settings, settings->plugins[i], complain);
    if (!read) {
        instr_settings_destroy(settings);
        return NULL;
    }
    check_names(settings, complain);
    return settings;
}

void instr_settings_destroy(struct instr_settings *settings)
{
    for (size_t i = 0; settings && i < settings->count; i++)
        free(settings->all[i].value);
    free(settings);
}

const char *instr_settings_option(const struct instr_settings *settings, const instr_plugin *plugin,
                                  const char *name)
{
    for (size_t i = 0; i < settings->count; i++)
        if (settings->all[i].plugin == plugin &&
            strcasecmp(settings->all[i].option->name, name) == 0)
            return settings->all[i].value;
    return NULL;
}
