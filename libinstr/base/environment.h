/* The variables that steer instr. */
#ifndef INSTR_BASE_ENVIRONMENT_H
#define INSTR_BASE_ENVIRONMENT_H

#include <stdbool.h>
#include <stddef.h>

/* An INSTR_ variable or SYSFS_PATH. NULL if it is unset, and in a set-user-id program. */
const char *instr_environment_get(const char *name);

/* A path that the user gave, as seen from the folder in which the process started. */
void instr_environment_path(const char *given, char *path, size_t size);

/* From now on they are answered from a copy. A measurement reads them as threads start, when the
 * program may be in setenv, which frees the list. */
void instr_environment_freeze(void);
bool instr_environment_is_frozen(void);

#endif
