/* A total that cannot be stopped, such as a plugin's, made to count only while a set is started. */
#ifndef INSTR_COUNTERS_POLLED_H
#define INSTR_COUNTERS_POLLED_H

#include <instr/plugin.h>
#include <stdbool.h>

/* With `counter` and `state` set and the rest zeroed, it is stopped at 0. */
struct instr_polled {
    const instr_counter *counter; /* NULL for a perf event */
    void *state;
    int64_t offset, stopped_at;
};

/* Safe in a signal handler, and beside the three below. */
int64_t instr_polled_read(const struct instr_polled *polled);

void instr_polled_start(struct instr_polled *polled);
void instr_polled_stop(struct instr_polled *polled);

/* A total is not measured once its counter has failed at a start or stop. This begins it anew. */
void instr_polled_recover(struct instr_polled *polled);

#endif
