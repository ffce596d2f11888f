/* Allocation for the commands. Out of memory, these say so and exit with status 1. */
#ifndef INSTR_STORE_MEMORY_H
#define INSTR_STORE_MEMORY_H

#include <stdarg.h>
#include <stddef.h>

/* For what a library allocates: the first when it reports a failure, the second on its result. */
_Noreturn void memory_run_out(void);
void *must(void *allocated) __attribute__((returns_nonnull));

/* ---- Arrays. Release them with free. ---- */

/* Zeroed, and never NULL, even for a count of 0. */
void *memory_array(size_t count, size_t size) __attribute__((returns_nonnull, malloc));

/* Returns `array`, moved if need be so that it has room for `count` items. New room is not zeroed.
 */
void *memory_reserve(void *array, size_t *capacity, size_t count, size_t size)
    __attribute__((returns_nonnull));

/* Appends a zeroed item to `array`, and points to it. The array starts as NULL with `count` 0, and
 * nothing else may size it. */
#define APPEND(array, count)                                                                       \
    ((array) = memory_extend((array), (count), sizeof *(array)), &(array)[(count)++])
void *memory_extend(void *array, size_t count, size_t size) __attribute__((returns_nonnull));

/* Before so many accesses at random places: reads the memory into the cache in order, if that is
 * cheaper than their misses. */
void memory_prefetch(const void *start, size_t size, size_t accesses);

/* ---- Texts, formatted as by printf ---- */

/* Pooled (store/strings.h), so never freed. */
const char *memory_format(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The caller frees these. The last adds to the end of a text that may start as NULL. */
char *must_format(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));
char *must_vformat(const char *format, va_list arguments) __attribute__((returns_nonnull));
void must_append(char **text, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
