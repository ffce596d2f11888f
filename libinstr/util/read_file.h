/* Reads the kernel's small text files. The calls are raw, so that no tool that follows descriptors
 * by their numbers takes them for the program's. */
#ifndef INSTR_UTIL_READ_FILE_H
#define INSTR_UTIL_READ_FILE_H

#include <fcntl.h>
#include <instr/base.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* As much as fits, terminated and without its last newline. False, with errno, if unreadable. */
static inline bool read_text(const char *path, char *text, size_t size)
{
    long fd = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    size_t used = 0;
    ssize_t count = -1;
    while (fd >= 0 && used + 1 < size &&
           (count = syscall(SYS_read, fd, text + used, size - 1 - used)) > 0)
        used += count;
    if (fd >= 0)
        syscall(SYS_close, fd);
    text[used - (used > 0 && text[used - 1] == '\n')] = '\0';
    return count >= 0;
}

/* The number at `text`, or INSTR_NOT_MEASURED. `end` may be NULL. */
static inline int64_t parse_number(const char *text, const char **end)
{
    char *after;
    int64_t number = (int64_t)(strtoull(text, &after, 10) & INT64_MAX);
    if (end)
        *end = after;
    return after == text ? INSTR_NOT_MEASURED : number;
}

static inline int64_t read_number(const char *path)
{
    char text[32];
    return read_text(path, text, sizeof text) ? parse_number(text, NULL) : INSTR_NOT_MEASURED;
}

/* From a line such as "VmRSS:   1234 kB". */
static inline int64_t number_after(const char *text, const char *label)
{
    const char *at = strstr(text, label);
    at = at ? strchr(at, ':') : NULL;
    return at ? parse_number(at + 1, NULL) : INSTR_NOT_MEASURED;
}

/* Of a `stat` file, counted from 1 as in proc(5). The second is a name, in parentheses. */
static inline int64_t stat_field(const char *stat, int number)
{
    const char *at = strrchr(stat, ')');
    for (int field = 2; at && field < number; field++)
        at = strchr(at + 1, ' ');
    return at ? parse_number(at, NULL) : INSTR_NOT_MEASURED;
}

#endif
