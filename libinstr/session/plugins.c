#include "session/plugins.h"

#include "base/fd_thread.h"
#include "base/heap.h"
#include "session/host.h"
#include "session/notes.h"
#include "session/table.h"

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

static void enlist(const instr_host *host, void (*gather)(void))
{
    ((struct instr_plugin_context *)host)->gather = gather;
}

static const struct instr_usage *usage_of(const instr_thread *thread)
{
    return &instr_slot_of(thread)->usage.total;
}

static void live_usage_of(const instr_thread *thread, struct instr_usage *usage)
{
    instr_usage_read_live(&instr_slot_of(thread)->usage, usage);
}

void instr_plugins_start(const struct instr_settings *settings)
{
    static const struct instr_gather_service gathering = {enlist, instr_fd_threads_open, usage_of,
                                                          live_usage_of};
    instr_layer_provide(INSTR_GATHER_SERVICE, &gathering);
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
        instr_running.gathers[instr_running.count] = contexts[i].gather;
        instr_running.plugins[instr_running.count++] = plugin;
        instr_running.observes_regions |= plugin->region_begin || plugin->region_end;
    }
}

void instr_plugins_pause(bool paused)
{
    for (int i = 0; i < instr_running.count; i++)
        if (instr_running.plugins[i]->pause)
            instr_running.plugins[i]->pause(paused);
}

void instr_plugins_gather(void)
{
    for (int i = 0; i < instr_running.count; i++)
        if (instr_running.gathers[i])
            instr_running.gathers[i]();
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

static void ignore_call(const instr_thread *thread, void *state, const instr_mpi_call *call)
{
    (void)thread, (void)state, (void)call;
}

bool instr_plugins_equip(struct instr_thread_slot *slot)
{
    size_t total = 2 * (size_t)CACHE_LINE; /* from there on, the heap aligns */
    for (int i = 0; i < instr_running.count; i++)
        total += padded_state_size(i);
    char *state = instr_heap_get(total);
    if (!state)
        return false;
    struct instr_mpi_observer *observer = slot->layer.mpi_observers;
    for (int i = 0; i < instr_running.count; state += padded_state_size(i++)) {
        slot->plugin_state[i] = state;
        if (instr_running.plugins[i]->mpi_call)
            *observer++ = (struct instr_mpi_observer){instr_running.plugins[i]->mpi_call, state};
    }
    while (observer < slot->layer.mpi_observers + INSTR_LEAST_OBSERVERS)
        observer++->observe = ignore_call;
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
    __atomic_store_n(&slot->plugins_ready, false, __ATOMIC_RELEASE);
    for (int i = instr_running.count - 1; i >= 0; i--)
        if (instr_running.plugins[i]->thread_stop)
            instr_running.plugins[i]->thread_stop(&slot->layer.info, slot->plugin_state[i]);
}
