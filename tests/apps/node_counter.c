/* A plugin whose counters, one for the node and one for the rank, both read the watched word. */
#include "watched.h"

#include <instr/plugin.h>

static int64_t read_watched(void *state)
{
    (void)state;
    return WATCHED;
}

const instr_plugin *instr_plugin_entry(void)
{
    static const instr_counter counters[] = {
        {.name = "of_node", .unit = "writes", .read = read_watched, .scope = INSTR_PER_NODE},
        {.name = "of_rank", .unit = "writes", .read = read_watched, .scope = INSTR_PER_RANK},
        {0},
    };
    static const instr_plugin plugin = {INSTR_PLUGIN_HEADER, .name = "wide", .counters = counters};
    return &plugin;
}
