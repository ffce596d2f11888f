/* Allocation for the commands. Out of memory, these say so and exit with status 1. */
#ifndef INSTR_STORE_MEMORY_H
#define INSTR_STORE_MEMORY_H

#include <stddef.h>

/* For when a library has run out. */
_Noreturn void memory_run_out(void);

/* Zeroed, and never NULL, even for a count of 0. Release with free. */
void *memory_array(size_t count, size_t size) __attribute__((returns_nonnull, malloc));

/* Returns `array`, moved if need be so that it has room for `count` items. New room is not zeroed.
 */
void *memory_reserve(void *array, size_t *capacity, size_t count, size_t size)
    __attribute__((returns_nonnull));

/* A pooled string (store/strings.h), formatted as by printf. */
const char *memory_format(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
