/* The INSTR_ variables: the core's own, the list of plugins, and the plugins' options. */
#ifndef INSTR_SESSION_SETTINGS_H
#define INSTR_SESSION_SETTINGS_H

#include "base/log.h"
#include "topology/placement.h"

#include <instr/layer.h>

enum { INSTR_MAX_SETTINGS = 256 };

struct instr_setting {
    const instr_plugin *plugin; /* NULL for the core's */
    const instr_option *option;
    char variable[160];
    char *value; /* trimmed; the default if the variable is unset, empty or bad */
};

struct instr_settings {
    const char *output, *run_id; /* run_id is "" if unset */
    enum instr_pin pin;
    bool start_paused, traces;
    int64_t flush_ns; /* 0 to follow the run's length */
    int64_t max_size, trace_max_size;
    size_t plugin_count;
    const instr_plugin *plugins[INSTR_MAX_PLUGINS];
    size_t count;
    struct instr_setting all[INSTR_MAX_SETTINGS];
};

/* Hears of each bad value, unknown variable and plugin that does not load. `plugin` names the last
 * of these and is otherwise NULL; `fallback` says what happens instead, or is "". */
typedef void (*instr_settings_complaint)(const char *problem, const char *fallback,
                                         const char *plugin);

/* Reads the environment, loads the plugins that it lists, and applies INSTR_LOG. NULL when out of
 * memory. */
struct instr_settings *instr_settings_create(instr_settings_complaint complain);
void instr_settings_destroy(struct instr_settings *settings);

/* NULL if the plugin has no such option. */
const char *instr_settings_option(const struct instr_settings *settings, const instr_plugin *plugin,
                                  const char *name);

void instr_settings_variable(const instr_plugin *plugin, const instr_option *option, char *variable,
                             size_t size);

#endif
