#ifndef INSTR_UTIL_READ_CLOCK_H
#define INSTR_UTIL_READ_CLOCK_H

#include <instr/base.h>
#include <time.h>

/* INSTR_NOT_MEASURED for the clock of a thread that has ended. Safe in a signal handler. */
static inline int64_t instr_read_ns(clockid_t clock)
{
    struct timespec time;
    return clock_gettime(clock, &time) == 0 ? time.tv_sec * INT64_C(1000000000) + time.tv_nsec
                                            : INSTR_NOT_MEASURED;
}

#endif
