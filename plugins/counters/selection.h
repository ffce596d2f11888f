/* Which of the events asked for this rank counts, and the tables that say so. */
#ifndef INSTR_PLUGINS_COUNTERS_SELECTION_H
#define INSTR_PLUGINS_COUNTERS_SELECTION_H

#include <instr/instr.h>
#include <instr/plugin.h>
#include <stdbool.h>

/* The first two are each a set of their own. */
enum count_source { FROM_PERF, FROM_PLUGIN, FROM_USAGE };

struct instr_selected_event {
    const char *name;
    int64_t cell; /* the name as a string cell */
    char unit[32];
    enum count_source source;
    unsigned usage_items; /* a bit for each instr_usage_item that it is the sum of */
};

struct instr_selection {
    instr_event_list *list;
    /* Every thread counts the first `per_thread`. The rest belong to the whole rank or node, so
     * only thread 0 counts them. */
    struct instr_selected_event events[INSTR_SET_MAX_EVENTS];
    int per_thread, count;
    bool is_default;
};

/* Tries each event of `text`, and declares and fills the tables "events" and "metrics". Warns once
 * about all that are unavailable, unless they are defaults that the hardware lacks. */
int instr_selection_make(struct instr_selection *selection, const instr_host *host,
                         const char *text, bool is_default);

#endif
