/* The files, other than the ranks' own, that this process has looked at for a merge: binaries,
 * debug files and sources, whether they were there or not. A cached merge holds while none has
 * changed. */
#ifndef INSTR_STORE_INPUTS_H
#define INSTR_STORE_INPUTS_H

#include "store/table.h"

#include <sys/stat.h>

#define INPUTS_NAME "profile/inputs"

/* Differs once the file is written, replaced, removed or created. */
int64_t file_stamp(const char *path);

/* stat, which also notes the file. */
int input_stat(const char *path, struct stat *status);

/* For a failure that may not happen again, such as a server's. */
void inputs_note_failure(void);

/* Hands over what was noted since the last call, for the caller to destroy. */
struct table *inputs_take(void);

/* False for NULL. */
bool inputs_are_unchanged(const struct table *inputs);

#endif
