/* The plugins of the running measurement. The serial hooks need the session's lock. */
#ifndef INSTR_SESSION_PLUGINS_H
#define INSTR_SESSION_PLUGINS_H

#include "session/settings.h"
#include "session/state.h"

#include <instr/plugin.h>

/* What a plugin's instr_host pointer leads to. */
struct instr_plugin_context {
    instr_host host; /* first */
    const char *name;
    const instr_plugin *plugin; /* NULL for the core */
    const struct instr_settings *settings;
    int index; /* in instr_running and in each thread's plugin_state */
    char failure[512];
};

struct instr_running {
    int count;
    int region_observer_count, region_observers[INSTR_MAX_PLUGINS]; /* indexes of `plugins` */
    const instr_plugin *plugins[INSTR_MAX_PLUGINS];
};

/* Fixed once the plugins have started. */
extern struct instr_running instr_running;

/* Starts those that the settings list. One that fails is warned of and left out. */
void instr_plugins_start(const struct instr_settings *settings);
void instr_plugins_pause(bool paused);
void instr_plugins_read_files(void);
void instr_plugins_flush(void);
void instr_plugins_stop(void);

/* Gives a new slot its plugins' state and its list of MPI observers. */
bool instr_plugins_allocate_state(struct instr_thread_slot *slot);
void instr_plugins_thread_start(struct instr_thread_slot *slot);
void instr_plugins_thread_stop(struct instr_thread_slot *slot);

/* Calls one hook, which takes a thread, its state and perhaps more, in every plugin that has it. */
#define INSTR_EACH_THREAD_HOOK(hook, slot, ...)                                                    \
    for (int each_ = 0; each_ < instr_running.count; each_++)                                      \
        if (instr_running.plugins[each_]->hook)                                                    \
    instr_running.plugins[each_]->hook(&(slot)->layer.info, (slot)->plugin_state[each_],           \
                                       ##__VA_ARGS__)

/* The same for a region's hook, which is too frequent to ask every plugin. */
#define INSTR_EACH_REGION_HOOK(hook, slot, region)                                                 \
    for (const int *each_ = instr_running.region_observers;                                        \
         each_ < instr_running.region_observers + instr_running.region_observer_count; each_++)    \
        if (instr_running.plugins[*each_]->hook)                                                   \
    instr_running.plugins[*each_]->hook(&(slot)->layer.info, (slot)->plugin_state[*each_], region)

#endif
