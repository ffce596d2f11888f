/* The threads or CPUs on which a set opens each event. */
#ifndef INSTR_COUNTERS_PLACES_H
#define INSTR_COUNTERS_PLACES_H

#include "counters/perf.h"

/* Zeroed, it is empty. */
struct instr_places {
    struct instr_place *list;
    int count;
};

/* These two append at least one place, or return an instr_error. */
int instr_places_of_target(struct instr_places *places, int target, int id);
int instr_places_of_cpus(struct instr_places *places, const char *list); /* such as "0-3,8" */

/* Whether the process now has a thread that is not among the places. */
bool instr_places_miss_a_thread(const struct instr_places *places, pid_t pid);

void instr_places_clear(struct instr_places *places);

/* The error for a thread or process that does not exist. */
int instr_places_fail_gone(pid_t id);

#endif
