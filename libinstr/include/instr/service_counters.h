/* What the counters plugin offers other plugins: host->service(INSTR_COUNTERS_SERVICE), which is
 * NULL when the plugin is not running. */
#ifndef INSTR_SERVICE_COUNTERS_H
#define INSTR_SERVICE_COUNTERS_H

#include <instr/plugin.h>

#define INSTR_COUNTERS_SERVICE "instr.counters.1"
#define INSTR_COUNTERS_SERVICE_MAX 32

struct instr_counters_service {
    /* The kernel's events that count per thread on this machine; fixed once the plugin has started.
     */
    int count;                /* 0 to INSTR_COUNTERS_SERVICE_MAX */
    const char *const *names; /* as the user typed them */
    const char *const *units; /* "ns" for the clocks, "" for counts */

    /* Writes the calling thread's `count` running totals, which start at 0 with the thread and
     * stand still in a pause. A total that is not known is INSTR_NOT_MEASURED; a multiplexed one is
     * an estimate, which may step back. `usage` is its live_usage. Keeps errno. (handler) */
    void (*read)(const instr_thread *thread, const struct instr_usage *usage, int64_t *totals);
};

#endif
