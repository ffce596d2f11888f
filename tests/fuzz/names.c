/* Any bytes as a name must come out as text that fits its width and commands nothing. */
#include "present/names.h"
#include "present/escape.h"
#include "present/labels.h"
#include "store/strings.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

/* Its kin are the name cut short, and its namesake in another file. */
static void fit_among_kin(const char *name, size_t width)
{
    char *whole = escape_terminal(name), *start = strndup(name, strlen(name) * 3 / 4);
    char *cut = escape_terminal(start);
    struct label labels[] = {{whole, "a.c"}, {whole, "b.c"}, {cut}, {cut, .caller = whole}};
    labels_tell_apart(labels, sizeof labels / sizeof *labels);
    for (size_t i = 0; i < sizeof labels / sizeof *labels; i++)
        if (text_width(label_fit(&labels[i], width)) > width)
            abort();
    free(cut);
    free(start);
    free(whole);
    strings_reset();
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    char *name = strndup((const char *)bytes, size), *brief = name_brief(name);
    char *escaped = escape_terminal(brief), *fitted = name_fit(escaped, size % 50);
    char *again = escape_terminal(fitted);
    if (text_width(fitted) > size % 50 || strcmp(again, fitted) != 0 || strpbrk(fitted, "\033\r\n"))
        abort();
    fit_among_kin(name, size % 50);
    free(again);
    free(fitted);
    free(escaped);
    free(brief);
    free(name);
    return 0;
}
