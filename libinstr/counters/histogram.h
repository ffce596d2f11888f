/* Counts by address, in the caller's buckets. */
#ifndef INSTR_COUNTERS_HISTOGRAM_H
#define INSTR_COUNTERS_HISTOGRAM_H

#include <instr/counters.h>

struct instr_histogram;

/* Checks all but the delivery, the signal and the timer. Returns an instr_error. */
int instr_histogram_create(struct instr_histogram **histogram,
                           const instr_histogram_options *options);
void instr_histogram_destroy(void *histogram);

/* On one thread at a time. Safe in a signal handler. */
void instr_histogram_count(struct instr_histogram *histogram, uintptr_t pc, int64_t excess);

#endif
