/* One thread's part in a row of counters/totals. Threads that use an index one after another share
 * the row, so each remembers what it has put there, and adds only the change. */
#ifndef INSTR_PLUGINS_COUNTERS_TOTALS_H
#define INSTR_PLUGINS_COUNTERS_TOTALS_H

#include <stdbool.h>
#include <stdint.h>

/* The times are CPU time. */
struct count_part {
    int64_t value; /* or INSTR_NOT_MEASURED */
    bool estimated;
    int64_t cpu_ns, counted_ns, left_out_ns;
};

/* Starts zeroed but for `row`. */
struct count_total {
    int64_t *row;
    struct count_part recorded; /* with a value of 0 for none */
};

/* `part` replaces what the thread has recorded so far. */
void instr_total_record(struct count_total *total, struct count_part part);

/* These change a count's cell, which may be INSTR_NOT_MEASURED. What was counted before stays. */
void instr_count_add(int64_t *cell, int64_t count);
void instr_count_add_unknown(int64_t *cell);

#endif
