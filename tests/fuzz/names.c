/* Any bytes as a name must come out as text that fits its width and commands nothing. */
#include "present/names.h"
#include "present/escape.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    char *name = strndup((const char *)bytes, size), *brief = name_brief(name);
    char *escaped = escape_terminal(brief), *fitted = name_fit(escaped, size % 50);
    char *again = escape_terminal(fitted);
    if (text_width(fitted) > size % 50 || strcmp(again, fitted) != 0 || strpbrk(fitted, "\033\r\n"))
        abort();
    free(again);
    free(fitted);
    free(escaped);
    free(brief);
    free(name);
    return 0;
}
