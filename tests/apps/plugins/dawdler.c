/* A plugin that spends 100 microseconds on every MPI call, and 2 ms on every sample. */
#include <instr/plugin.h>

static const instr_host *host;

static int start(const instr_host *given)
{
    host = given;
    return 0;
}

static void dawdle(uint64_t from, double seconds)
{
    uint64_t until = from + (uint64_t)(seconds * host->ticks_per_second());
    while (host->ticks() < until)
        continue;
}

static void on_call(const instr_thread *thread, void *state, const instr_mpi_call *call)
{
    (void)thread, (void)state;
    dawdle(call->end, 100e-6);
}

static void on_sample(const instr_thread *thread, void *state, const instr_sample *sample)
{
    (void)thread, (void)state;
    dawdle(sample->time, 2e-3);
}

const instr_plugin *instr_plugin_entry(void)
{
    static const instr_plugin plugin = {
        INSTR_PLUGIN_HEADER, .name = "dawdler",   .description = "Takes its time",
        .start = start,      .mpi_call = on_call, .sample = on_sample};
    return &plugin;
}
