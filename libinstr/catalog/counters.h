/* The counters that plugins provide, for the event names to resolve. Needs no measurement. */
#ifndef INSTR_CATALOG_COUNTERS_H
#define INSTR_CATALOG_COUNTERS_H

#include <instr/plugin.h>

/* PLUGIN::NAME, or NAME of a plugin in INSTR_PLUGINS, in any case. NULL if there is none. The
 * counter lives as long as the process. Thread-safe; may load a plugin, so not for handlers. */
const instr_counter *instr_catalog_find_counter(const char *name);

/* Visits the counters of every plugin that can be found. */
void instr_catalog_each_counter(void (*visit)(const char *plugin, const instr_counter *counter,
                                              void *user),
                                void *user);

#endif
