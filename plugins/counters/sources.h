/* One thread's counts, from wherever each selected event is kept. Values are in the selection's
 * order, start at 0 with the thread, and stand still in a pause. */
#ifndef INSTR_PLUGINS_COUNTERS_SOURCES_H
#define INSTR_PLUGINS_COUNTERS_SOURCES_H

#include "counters/selection.h"

/* Starts zeroed. */
struct count_sources {
    const instr_thread *thread;
    int count; /* of the selection's events, how many it has */
    instr_set *sets[FROM_USAGE];
    int readers;              /* handlers and region hooks that use the sets */
    struct instr_usage start; /* of the threads that had the index before */
};

void instr_sources_start(const struct instr_selection *selection, const instr_host *host);

/* The rest is for serial hooks, but for the last. */

void instr_sources_begin(struct count_sources *sources, const instr_thread *thread);
bool instr_sources_include(const struct count_sources *sources, enum count_source source);

/* Opens FROM_PERF or FROM_PLUGIN. Returns an instr_error, with instr_last_error. */
int instr_sources_open(struct count_sources *sources, enum count_source source, bool paused);

void instr_sources_pause(struct count_sources *sources, bool paused);

/* If the thread is still reading, as it may be when the run ends, its sets are only stopped. */
void instr_sources_close(struct count_sources *sources);

/* Fills in the readings of one source's events. Returns an instr_error, with instr_last_error. */
int instr_sources_read_details(struct count_sources *sources, enum count_source source,
                               instr_reading *readings);

/* Whether the selection's event has stopped, to leave its counter to the program. */
bool instr_sources_have_yielded(const struct count_sources *sources, int event);

/* On the thread itself. A sample passes its live_usage, and is spared what would take a plugin or
 * another thread; others pass NULL. */
void instr_sources_read(struct count_sources *sources, const struct instr_usage *of_sample,
                        int64_t *values);

#endif
