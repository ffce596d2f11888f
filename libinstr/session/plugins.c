#include "session/plugins.h"

#include "base/heap.h"
#include "session/host.h"
#include "session/notes.h"
#include "session/records.h"
#include "session/sampling.h"
#include "session/table.h"
#include "session/trace_file.h"
#include "unwind/runtimes.h"

#include <string.h>

enum { CACHE_LINE = 64 };

struct instr_running instr_running;

static struct instr_plugin_context contexts[INSTR_MAX_PLUGINS];

static const char *reason_to_skip(const instr_plugin *plugin)
{
    const instr_process *process = &instr_session.process;
    if (plugin->flags & INSTR_NEEDS_MPI && !process->uses_mpi)
        return "the program does not use MPI";
    /* Without a node rank every rank measures, and the merger keeps one of each host. */
    if (plugin->flags & INSTR_ONE_RANK_PER_NODE && process->node_rank > 0)
        return "another rank measures this node";
    return NULL;
}

/* NULL if it started. */
static const char *try_to_start(struct instr_plugin_context *context)
{
    const instr_plugin *plugin = context->plugin;
    const char *reason = plugin->unavailable ? plugin->unavailable() : NULL;
    if (reason || !plugin->start)
        return reason;
    int tables_before = instr_table_count(), services_before = instr_host_service_count();
    int result = plugin->start(&context->host);
    if (result >= 0)
        return NULL;
    instr_tables_truncate(tables_before);
    instr_host_truncate_services(services_before);
    return *context->failure ? context->failure : "its start function failed";
}

void instr_plugins_start(const struct instr_settings *settings)
{
    instr_sampling_provide();
    instr_trace_provide();
    for (size_t i = 0; i < settings->plugin_count; i++) {
        const instr_plugin *plugin = settings->plugins[i];
        const char *reason = reason_to_skip(plugin);
        if (reason) {
            instr_note_plugin(plugin->name, "skipped", reason);
            continue;
        }
        contexts[i] = (struct instr_plugin_context){instr_host_services, plugin->name, plugin,
                                                    settings, instr_running.count};
        reason = try_to_start(&contexts[i]);
        instr_note_plugin(plugin->name, reason ? "failed" : "started", reason);
        if (reason) {
            instr_warn("plugin '%s' did not start: %s", plugin->name, reason);
            continue;
        }
        if (plugin->region_begin || plugin->region_end)
            instr_running.region_observers[instr_running.region_observer_count++] =
                instr_running.count;
        instr_running.plugins[instr_running.count++] = plugin;
    }
}

void instr_plugins_pause(bool paused)
{
    for (int i = 0; i < instr_running.count; i++)
        if (instr_running.plugins[i]->pause)
            instr_running.plugins[i]->pause(paused);
}

void instr_plugins_read_files(void)
{
    for (int i = 0; i < instr_running.count; i++)
        if (instr_running.plugins[i]->read_files)
            instr_running.plugins[i]->read_files();
}

void instr_plugins_flush(void)
{
    for (int i = 0; i < instr_running.count; i++)
        if (instr_running.plugins[i]->flush)
            instr_running.plugins[i]->flush();
}

/* Stopping goes backwards, so that a plugin outlives those that use its services. */
void instr_plugins_stop(void)
{
    for (int i = instr_running.count - 1; i >= 0; i--)
        if (instr_running.plugins[i]->stop)
            instr_running.plugins[i]->stop();
}

static size_t padded_state_size(int index)
{
    size_t size = instr_running.plugins[index]->thread_state_size;
    return (size + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE;
}

bool instr_plugins_allocate_state(struct instr_thread_slot *slot)
{
    size_t total = 2 * (size_t)CACHE_LINE; /* from there on, the heap aligns */
    for (int i = 0; i < instr_running.count; i++)
        total += padded_state_size(i);
    char *state = instr_heap_get(total);
    if (!state)
        return false;
    struct instr_mpi_observer *observer = slot->layer.mpi_observers;
    slot->layer.native_size = instr_runtimes_exist() ? 0 : UINTPTR_MAX;
    for (int i = 0; i < instr_running.count; state += padded_state_size(i++)) {
        slot->plugin_state[i] = state;
        if (instr_running.plugins[i]->mpi_call)
            *observer++ = (struct instr_mpi_observer){instr_running.plugins[i]->mpi_call, state};
    }
    return true;
}

void instr_plugins_thread_start(struct instr_thread_slot *slot)
{
    for (int i = 0; i < instr_running.count; i++)
        if (!(instr_running.plugins[i]->flags & INSTR_KEEPS_THREAD_STATE))
            memset(slot->plugin_state[i], 0, instr_running.plugins[i]->thread_state_size);
    INSTR_EACH_THREAD_HOOK(thread_start, slot);
    __atomic_store_n(&slot->plugins_ready, true, __ATOMIC_RELEASE);
}

void instr_plugins_thread_stop(struct instr_thread_slot *slot)
{
    instr_records_flush(slot, true);
    for (int i = instr_running.count - 1; i >= 0; i--)
        if (instr_running.plugins[i]->thread_stop)
            instr_running.plugins[i]->thread_stop(&slot->layer.info, slot->plugin_state[i]);
}
