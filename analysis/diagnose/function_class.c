#include "diagnose/function_class.h"

#include "store/search.h"

#include <string.h>

/* Sorted by name. */
static const struct function_class classes[] = {
#include "analysis/diagnose/function_classes.inc"
};

struct function_class function_class_of(const char *function)
{
    const char *stem = function + strcspn(function, "_") + (strchr(function, '_') != NULL);
    size_t length = strlen(stem), count = sizeof classes / sizeof *classes;
    length -= length > 2 && strcmp(stem + length - 2, "_c") == 0 ? 2 : 0;
    size_t at = PARTITION_POINT(i, count, strncmp(classes[i].name, stem, length) < 0);
    bool is_listed = at < count && strncmp(classes[at].name, stem, length) == 0 &&
                     strlen(classes[at].name) == length;
    return is_listed ? classes[at] : (struct function_class){"", "", ""};
}

bool mpi_function_is_test(const char *function)
{
    return strcmp(function_class_of(function).kind, "poll") == 0;
}
