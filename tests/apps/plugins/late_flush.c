/* A plugin that holds the first flush up for half a second, as a crowded node may. */
#include <instr/plugin.h>
#include <unistd.h>

static int start(const instr_host *host)
{
    (void)host;
    return 0;
}

static void read_files(void)
{
    static int flushes;
    if (flushes++ == 0)
        usleep(500000);
}

const instr_plugin *instr_plugin_entry(void)
{
    static const instr_plugin plugin = {INSTR_PLUGIN_HEADER, .name = "late_flush",
                                        .description = "Is late once", .start = start,
                                        .read_files = read_files};
    return &plugin;
}
