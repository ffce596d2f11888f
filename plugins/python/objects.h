/* Decodes CPython's strings and line tables. Any memory may be gone or hold rubbish. Safe in a
 * signal handler. */
#ifndef INSTR_PLUGINS_PYTHON_OBJECTS_H
#define INSTR_PLUGINS_PYTHON_OBJECTS_H

#include "python/layouts.h"

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

struct python_reader {
    const struct python_layout *layout;
    size_t (*read)(void *to, const uintptr_t *from, size_t count, size_t size); /* as the host's */
    uint8_t buffer[512];
};

static inline uintptr_t word_at(const void *bytes, size_t offset)
{
    uintptr_t word;
    memcpy(&word, (const char *)bytes + offset, sizeof word);
    return word;
}

static inline int32_t int_at(const void *bytes, size_t offset)
{
    int32_t number;
    memcpy(&number, (const char *)bytes + offset, sizeof number);
    return number;
}

/* Writes it as UTF-8, cut short if need be. False if it cannot be read. */
bool instr_python_read_string(struct python_reader *reader, uintptr_t string, char *text,
                              size_t size);

/* The line of the instruction at that offset in bytes; `first_line` if it has none. */
int instr_python_read_line(struct python_reader *reader, uintptr_t table, int first_line,
                           int64_t offset);

#endif
