/* For plugins that read running counters from files, and leave out what pauses add to them. */
#ifndef INSTR_PLUGINS_COMMON_COUNTER_FILES_H
#define INSTR_PLUGINS_COMMON_COUNTER_FILES_H

#include <instr/plugin.h>
#include <stdbool.h>

struct counter_files {
    /* `counts` says whether to record the rise since the last reading. */
    void (*read)(bool counts);
    bool is_paused;
};

/* Fails the plugin under a host that would never call `read_files`, and so leave it at zero. */
static inline int counter_files_check_host(const instr_host *host)
{
    if (INSTR_HOST_HAS(host, open_apart))
        return 0;
    return (host->fail)(host, "it belongs to another release of instr; use this release's own");
}

static inline void counter_files_read(const struct counter_files *files)
{
    if (!files->is_paused)
        files->read(true);
}

static inline int counter_files_read_at_change(void *given)
{
    const struct counter_files *files = given;
    files->read(files->is_paused);
    return 0;
}

/* This runs on a thread of the program's, whose descriptors are the last resort. */
static inline void counter_files_pause(struct counter_files *files, const instr_host *host,
                                       bool is_paused)
{
    files->is_paused = is_paused;
    if (host->open_apart(counter_files_read_at_change, files) < 0)
        counter_files_read_at_change(files);
}

#endif
