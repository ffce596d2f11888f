#ifndef INSTR_COUNTERS_DELIVER_H
#define INSTR_COUNTERS_DELIVER_H

#include "counters/signals.h"

/* In the signal handler: finds which of a set's events overflowed, and calls their handlers. */
void instr_deliver(void *set, const struct instr_arrival *arrival);

#endif
