#include "store/memory.h"

#include "store/strings.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

_Noreturn void memory_run_out(void)
{
    fputs("instr: out of memory\n", stderr);
    _exit(1); /* it may be a forked worker */
}

void *must(void *allocated)
{
    if (!allocated)
        memory_run_out();
    return allocated;
}

void *memory_array(size_t count, size_t size)
{
    return must(calloc(count ? count : 1, size ? size : 1));
}

void *memory_reserve(void *array, size_t *capacity, size_t count, size_t size)
{
    if (array && count <= *capacity)
        return array;
    size_t grown = *capacity + *capacity / 2 + 8;
    *capacity = count > grown ? count : grown;
    return must(reallocarray(array, *capacity, size ? size : 1));
}

void *memory_extend(void *array, size_t count, size_t size)
{
    /* The capacity is the next power of two, so it need not be stored. */
    if ((count & (count - 1)) == 0)
        array = must(reallocarray(array, count ? 2 * count : 1, size));
    memset((char *)array + count * size, 0, size);
    return array;
}

void memory_prefetch(const void *start, size_t size, size_t accesses)
{
    enum { LINE = 64, LINES_A_MISS = 4, CACHE_BYTES = 1 << 20 };
    if (size > CACHE_BYTES || size / LINE > LINES_A_MISS * accesses)
        return;
    for (size_t at = 0; at < size; at += LINE)
        (void)((const volatile char *)start)[at];
}

const char *memory_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = must_vformat(format, arguments);
    va_end(arguments);
    const char *kept = string_keep(text);
    free(text);
    return kept;
}

char *must_vformat(const char *format, va_list arguments)
{
    char *text;
    return must(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *must_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = must_vformat(format, arguments);
    va_end(arguments);
    return text;
}

void must_append(char **text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *more = must_vformat(format, arguments);
    va_end(arguments);
    size_t used = *text ? strlen(*text) : 0, added = strlen(more) + 1;
    *text = must(realloc(*text, used + added));
    memcpy(*text + used, more, added);
    free(more);
}
