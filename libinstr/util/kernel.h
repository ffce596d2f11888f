#ifndef INSTR_UTIL_KERNEL_H
#define INSTR_UTIL_KERNEL_H

#include <stdbool.h>
#include <string.h>
#include <sys/utsname.h>

/* `release` is such as "5.16". */
static inline bool instr_kernel_is_at_least(const char *release)
{
    struct utsname system;
    return uname(&system) == 0 && strverscmp(system.release, release) >= 0;
}

#endif
