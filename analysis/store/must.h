/* Growing arrays and strings. Like store/memory.h, these exit when there is no memory left. */
#ifndef INSTR_STORE_MUST_H
#define INSTR_STORE_MUST_H

#include "store/memory.h"

#include <stdarg.h>
#include <stddef.h>

/* Returns `allocated` if it is not NULL. */
void *must(void *allocated) __attribute__((returns_nonnull));

/* Makes room for a zeroed element at index `count` of an array that only this function has sized.
 */
void *must_extend(void *array, size_t count, size_t size) __attribute__((returns_nonnull));

/* Appends a zeroed element to `array`, which starts as NULL with `count` 0, and points to it. */
#define APPEND(array, count)                                                                       \
    ((array) = must_extend((array), (count), sizeof *(array)), &(array)[(count)++])

char *must_format(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));
char *must_vformat(const char *format, va_list arguments) __attribute__((returns_nonnull));

/* Adds to the end of an allocated string, which may start as NULL. */
void must_append(char **text, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
