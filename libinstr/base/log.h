#ifndef INSTR_BASE_LOG_H
#define INSTR_BASE_LOG_H

#include <instr/base.h>

enum instr_verbosity { INSTR_QUIET, INSTR_NORMAL, INSTR_VERBOSE };

void instr_log_set_verbosity(enum instr_verbosity verbosity);

/* One line, without its newline, to the stderr that the process began with. Keeps errno; not for
 * signal handlers. */
void instr_log(enum instr_log_level level, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

#endif
