/* The variables that steer instr. */
#ifndef INSTR_BASE_ENVIRONMENT_H
#define INSTR_BASE_ENVIRONMENT_H

/* An INSTR_ variable or SYSFS_PATH. NULL if it is unset, and in a set-user-id program. */
const char *instr_environment_get(const char *name);

/* From now on they are answered from a copy. A measurement reads them as threads start, when the
 * program may be in setenv, which frees the list. */
void instr_environment_freeze(void);

#endif
