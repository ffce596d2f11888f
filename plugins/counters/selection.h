/* Which of the events asked for this rank counts, and the tables that say so. */
#ifndef INSTR_PLUGINS_COUNTERS_SELECTION_H
#define INSTR_PLUGINS_COUNTERS_SELECTION_H

#include <instr/instr.h>
#include <instr/plugin.h>
#include <stdbool.h>

struct instr_selected_event {
    const char *name;
    int64_t cell; /* the name as a string cell */
    char unit[32];
    bool from_plugin;
};

struct instr_selection {
    instr_event_list *list;
    /* Every thread counts the first `per_thread`. The rest belong to the whole rank or node, so
     * only thread 0 counts them. */
    struct instr_selected_event events[INSTR_SET_MAX_EVENTS];
    int per_thread, count;
    int descriptors; /* at least as many as a thread's set takes */
    uint32_t domain;
};

/* Tries each event of `text`, and declares and fills the tables "events" and "metrics". Warns once
 * about all that are unavailable, unless they are defaults that the hardware lacks. */
int instr_selection_make(struct instr_selection *selection, const instr_host *host,
                         const char *text, bool is_default);

#endif
