/* Finds and loads plugins. None is ever unloaded. Thread-safe. */
#ifndef INSTR_CATALOG_CATALOG_H
#define INSTR_CATALOG_CATALOG_H

#include <instr/plugin.h>
#include <stdbool.h>

/* Loads a plugin by name, in any case, or by a path with a '/' in it. The descriptor and its lists
 * have today's layout, whichever header the plugin was built with. */
int instr_catalog_load(const char *name, const instr_plugin **plugin);

bool instr_catalog_is_default(const instr_plugin *plugin);

/* Visits the name of every built-in and installed plugin, once each and without loading any. */
void instr_catalog_each_name(void (*visit)(const char *name, void *user), void *user);

#endif
