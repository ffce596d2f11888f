#include "store/memory.h"

#include "store/strings.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

_Noreturn void memory_run_out(void)
{
    fputs("instr: out of memory\n", stderr);
    _exit(1); /* it may be a forked worker */
}

void *memory_array(size_t count, size_t size)
{
    void *array = calloc(count ? count : 1, size ? size : 1);
    if (!array)
        memory_run_out();
    return array;
}

void *memory_reserve(void *array, size_t *capacity, size_t count, size_t size)
{
    if (array && count <= *capacity)
        return array;
    size_t grown = *capacity + *capacity / 2 + 8;
    *capacity = count > grown ? count : grown;
    array = reallocarray(array, *capacity, size ? size : 1);
    if (!array)
        memory_run_out();
    return array;
}

const char *memory_format(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0)
        memory_run_out();
    const char *kept = string_keep(text);
    free(text);
    return kept;
}
