#ifndef INSTR_BASE_ERROR_H
#define INSTR_BASE_ERROR_H

#include <instr/base.h>

/* Sets this thread's instr_last_error and returns `error`. The arguments may include the previous
 * detail. Keeps errno; not for signal handlers. */
int instr_fail(int error, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
