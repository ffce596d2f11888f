#ifndef INSTR_CATALOG_BUILTIN_H
#define INSTR_CATALOG_BUILTIN_H

#include <instr/plugin.h>

/* Built in for its place in the order, but no default. */
#define INSTR_TRACE_PLUGIN "trace"

/* That and the default plugins, in the order in which they start. Ends with NULL. */
extern const instr_plugin *const instr_builtin_plugins[];

#endif
