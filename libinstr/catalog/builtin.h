#ifndef INSTR_CATALOG_BUILTIN_H
#define INSTR_CATALOG_BUILTIN_H

#include <instr/plugin.h>

/* The default plugins, in the order in which they start. Ends with NULL. */
extern const instr_plugin *const instr_builtin_plugins[];

#endif
