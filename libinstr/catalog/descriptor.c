#include "catalog/descriptor.h"

#include "base/error.h"
#include "base/sized.h"

#include <stdlib.h>
#include <string.h>

enum { LONGEST_LIST = 1024, LONGEST_NAME = 63 };

bool instr_is_identifier(const char *name)
{
    const char *allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
    return name && *name && strlen(name) <= LONGEST_NAME && !name[strspn(name, allowed)];
}

/* Each entry starts with its name, and a NULL name ends the list. */
static void *adopt_list(const void *list, size_t given_size, size_t our_size)
{
    const char *entries = list;
    size_t count = 0;
    while (list && count < LONGEST_LIST && *(const char *const *)(entries + count * given_size))
        count++;
    char *copy = calloc(count + 1, our_size);
    for (size_t i = 0; copy && i < count; i++)
        instr_copy_sized(copy + i * our_size, our_size, entries + i * given_size, given_size);
    return copy;
}

int instr_descriptor_adopt(const instr_plugin *given, instr_plugin *copy)
{
    if (!given)
        return instr_fail(INSTR_EFORMAT, "its instr_plugin_entry returned NULL");
    if (given->abi != INSTR_PLUGIN_ABI)
        return instr_fail(INSTR_EFORMAT,
                          "it has plugin ABI %u and this instr has %d; rebuild it with this "
                          "instr's header and INSTR_PLUGIN_HEADER",
                          given->abi, INSTR_PLUGIN_ABI);
    instr_copy_sized(copy, sizeof *copy, given, given->size);
    if (copy->option_size < sizeof(char *) || copy->counter_size < sizeof(char *))
        return instr_fail(INSTR_EFORMAT, "its descriptor does not start with INSTR_PLUGIN_HEADER");
    if (!instr_is_identifier(copy->name) || strcasecmp(copy->name, "core") == 0)
        return instr_fail(INSTR_EFORMAT,
                          "its name must be made of letters, digits and '_', and not be 'core'");
    instr_option *options = adopt_list(copy->options, copy->option_size, sizeof *options);
    instr_counter *counters = adopt_list(copy->counters, copy->counter_size, sizeof *counters);
    if (!options || !counters) {
        free(options);
        free(counters);
        return instr_fail(INSTR_ENOMEM, "out of memory");
    }
    copy->options = options;
    copy->counters = counters;
    if (!copy->description)
        copy->description = "";
    return 0;
}
