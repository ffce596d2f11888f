/* A plugin that spends 100 microseconds on every MPI call. */
#include <instr/plugin.h>

static const instr_host *host;

static int start(const instr_host *given)
{
    host = given;
    return 0;
}

static void dawdle(const instr_thread *thread, void *state, const instr_mpi_call *call)
{
    (void)thread, (void)state;
    uint64_t until = call->end + (uint64_t)(100e-6 * host->ticks_per_second());
    while (host->ticks() < until)
        continue;
}

const instr_plugin *instr_plugin_entry(void)
{
    static const instr_plugin plugin = {INSTR_PLUGIN_HEADER, .name = "dawdler",
                                        .description = "Takes its time", .start = start,
                                        .mpi_call = dawdle};
    return &plugin;
}
