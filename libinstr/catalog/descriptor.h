#ifndef INSTR_CATALOG_DESCRIPTOR_H
#define INSTR_CATALOG_DESCRIPTOR_H

#include <instr/plugin.h>
#include <stdbool.h>

/* Checks a descriptor that any release's header may have shaped, and copies it into today's shape:
 * members that it lacks are zero, and those that we do not know are left behind. */
int instr_descriptor_adopt(const instr_plugin *given, instr_plugin *copy);

/* Whether `name` can name a plugin or a table, and so a group or dataset in a rank file. */
bool instr_is_identifier(const char *name);

#endif
