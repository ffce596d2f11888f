#include "base/error.h"

#include "version.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static __thread char detail[512];

int instr_fail(int error, const char *format, ...)
{
    int saved_errno = errno;
    char text[sizeof detail];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    memcpy(detail, text, sizeof detail);
    errno = saved_errno;
    return error;
}

int instr_keep_errno(int result, int saved_errno)
{
    if (result != INSTR_ESYSTEM)
        errno = saved_errno;
    return result;
}

const char *instr_last_error(void)
{
    return detail;
}

const char *instr_strerror(int error)
{
    static const char *const phrases[] = {
        [-INSTR_OK] = "success",
        [-INSTR_EINVAL] = "invalid argument",
        [-INSTR_ENOMEM] = "out of memory or descriptors",
        [-INSTR_ESYSTEM] = "a system call failed",
        [-INSTR_EUNKNOWN] = "unknown name",
        [-INSTR_EUNSUPPORTED] = "not supported on this machine",
        [-INSTR_EDENIED] = "refused by the kernel",
        [-INSTR_ETOOMANY] = "too many",
        [-INSTR_ESTATE] = "not allowed in this state",
        [-INSTR_EFORMAT] = "unreadable file",
    };
    if (error > 0)
        return phrases[0];
    return error > -(int)(sizeof phrases / sizeof *phrases) ? phrases[-error] : "unknown error";
}

const char *instr_version(void)
{
    return INSTR_PACKAGE_VERSION;
}
