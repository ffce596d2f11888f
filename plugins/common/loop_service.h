/* How the waits plugin tells a trace which tests it took for one loop, so that the trace's calls
 * are those of its totals. */
#ifndef INSTR_PLUGINS_COMMON_LOOP_SERVICE_H
#define INSTR_PLUGINS_COMMON_LOOP_SERVICE_H

#include <instr/plugin.h>

#define LOOP_SERVICE "instr.trace.loops.1"

struct loop_service {
    /* From `mpi_records` or `thread_stop`: the first test's start, and the last one's end. */
    void (*add)(const instr_thread *thread, uint64_t start, uint64_t end);
};

#endif
