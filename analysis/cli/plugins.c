/* instr plugins: what can be switched on here, and with which options. */
#include "base/text.h"
#include "catalog/catalog.h"
#include "cli/usage.h"
#include "present/grid.h"
#include "present/json.h"
#include "session/settings.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

static const char help[] =
    "Usage: instr plugins [--format text|json]\n\n"
    "Lists the built-in and installed plugins, those in INSTR_PLUGIN_PATH and those that\n"
    "INSTR_PLUGINS gives by path, with their options and counters and whether they work here.\n\n"
    "Examples:\n"
    "  instr plugins\n"
    "  mpirun -np 4 instr run --plugins io,-os ./app\n";

static json_t *describe_options(const instr_plugin *plugin)
{
    json_t *list = json_array();
    for (const instr_option *option = plugin ? plugin->options : NULL; option && option->name;
         option++) {
        char variable[160];
        instr_settings_variable(plugin, option, variable, sizeof variable);
        json_array_append_new(list, json_pack("{so so so so}", "name", json_text(option->name),
                                              "variable", json_text(variable), "default",
                                              json_text(option->default_value), "description",
                                              json_text(option->description)));
    }
    return list;
}

static json_t *describe_counters(const instr_plugin *plugin)
{
    json_t *list = json_array();
    for (const instr_counter *counter = plugin ? plugin->counters : NULL; counter && counter->name;
         counter++)
        json_array_append_new(list, json_pack("{so so so}", "name", json_text(counter->name),
                                              "unit", json_text(counter->unit), "description",
                                              json_text(counter->description)));
    return list;
}

static void describe(const char *name, void *list)
{
    const instr_plugin *plugin = NULL;
    const char *reason = instr_catalog_load(name, &plugin) != 0 ? instr_last_error()
                         : plugin->unavailable                  ? plugin->unavailable()
                                                                : NULL;
    json_array_append_new(
        list, json_pack("{so sb sb so so so so}", "name", json_text(plugin ? plugin->name : name),
                        "default", plugin && instr_catalog_is_default(plugin), "available", !reason,
                        "reason", json_text(reason), "description",
                        json_text(plugin ? plugin->description : NULL), "options",
                        describe_options(plugin), "counters", describe_counters(plugin)));
}

static json_t *describe_all(void)
{
    json_t *list = json_array();
    instr_catalog_each_name(describe, list);
    const char *setting = getenv("INSTR_PLUGINS");
    char *items = strdup(setting ? setting : ""), *cursor = items;
    for (char *item; (item = instr_text_next_item(&cursor));)
        if (strchr(item, '/'))
            describe(item, list);
    free(items);
    return list;
}

static void print_text(const json_t *plugins)
{
    struct page page = page_on(stdout);
    struct grid *overview = grid_create("<plugin|<state|~measures");
    struct grid *options = grid_create("<variable|~meaning"),
                *counters = grid_create("<event|~meaning");
    EACH_JSON (plugin, plugins) {
        const char *reason = text_at(plugin, "reason"), *about = text_at(plugin, "description");
        grid_cell(overview, STYLE_STRONG, "%s", text_at(plugin, "name"));
        grid_cell(overview, *reason ? STYLE_WARNING : STYLE_PLAIN, "%s",
                  *reason                                            ? "unavailable"
                  : json_is_true(json_object_get(plugin, "default")) ? "default"
                                                                     : "available");
        grid_cell(overview, STYLE_PLAIN, "%s%s%s", about, *about && *reason ? ": " : "", reason);
        EACH_JSON (item, json_object_get(plugin, "options")) {
            grid_text(options, text_at(item, "variable"));
            grid_cell(options, STYLE_PLAIN, "%s (default: %s)", text_at(item, "description"),
                      *text_at(item, "default") ? text_at(item, "default") : "none");
        }
        EACH_JSON (item, json_object_get(plugin, "counters")) {
            grid_cell(counters, STYLE_PLAIN, "%s::%s", text_at(plugin, "name"),
                      text_at(item, "name"));
            grid_text(counters, text_at(item, "description"));
        }
    }
    page_heading(&page, "Plugins", "%s", "INSTR_PLUGINS=NAME adds one, -NAME drops a default");
    grid_print(overview, &page);
    page_heading(&page, "Options", NULL);
    grid_print(options, &page);
    if (grid_rows(counters))
        page_heading(&page, "Counters", "%s", "usable wherever an event is");
    grid_print(counters, &page);
}

int cli_plugins(int argc, char **argv)
{
    static const struct option options[] = {{"format", required_argument, NULL, 'f'},
                                            {"help", no_argument, NULL, 'h'},
                                            {NULL, 0, NULL, 0}};
    int as_json = 0;
    for (int found; (found = getopt_long(argc, argv, ":f:h", options, NULL)) != -1;) {
        if (found == 'h')
            return cli_print_help(help);
        if (found != 'f')
            return cli_bad_option(found, argv, options);
        if ((as_json = cli_choose_text_or_json("plugins", optarg)) < 0)
            return CLI_BAD_USAGE;
    }
    if (optind < argc)
        return cli_bad_usage("plugins", "unexpected argument '%s'", argv[optind]);
    json_t *plugins = describe_all();
    if (!as_json) {
        print_text(plugins);
        json_decref(plugins);
    } else {
        json_write_document(stdout, plugins);
    }
    return cli_close_output(stdout, NULL);
}
