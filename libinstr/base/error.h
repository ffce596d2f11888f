#ifndef INSTR_BASE_ERROR_H
#define INSTR_BASE_ERROR_H

#include <instr/base.h>

/* Sets this thread's instr_last_error and returns `error`. The arguments may include the previous
 * detail. Keeps errno; not for signal handlers. */
int instr_fail(int error, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* How a public function ends: returns `result`, with errno as it was unless that is the cause. */
int instr_keep_errno(int result, int saved_errno);

#endif
