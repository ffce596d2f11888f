#include "store/must.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void *must(void *allocated)
{
    if (!allocated) {
        fputs("instr: out of memory\n", stderr);
        exit(1);
    }
    return allocated;
}

void *must_extend(void *array, size_t count, size_t size)
{
    /* The capacity is the next power of two, so it need not be stored. */
    if ((count & (count - 1)) == 0)
        array = must(reallocarray(array, count ? 2 * count : 1, size));
    memset((char *)array + count * size, 0, size);
    return array;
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
