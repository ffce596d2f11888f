/* The PMUs that the kernel describes in sysfs. As with perf, SYSFS_PATH names another /sys. */
#ifndef INSTR_EVENTS_PMUS_H
#define INSTR_EVENTS_PMUS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct instr_pmu {
    char name[64];
    uint32_t type;
    bool is_core;
    char *cpumask; /* see instr_pmu_cpumask */
};

/* Sorted by name, and ended by an empty name. Read once; thread-safe. */
const struct instr_pmu *instr_pmus(void);

/* NULL if there is none. */
const struct instr_pmu *instr_pmu_of_type(uint32_t type);

/* The CPUs on which a node-wide PMU opens, such as "0,28"; NULL for any other. Read once. */
const char *instr_pmu_cpumask(const struct instr_pmu *pmu);

/* How many kinds of core have a PMU: 0 in many virtual machines, more than 1 on a hybrid CPU. */
int instr_pmus_core_kinds(void);

/* Reads a small file below /sys, without its final newline. */
bool instr_sysfs_read(char *text, size_t size, const char *path_format, ...)
    __attribute__((format(printf, 3, 4)));

/* Visits the entries of a folder below /sys in order, but for hidden ones. */
void instr_sysfs_list(void (*visit)(const char *entry, void *user), void *user,
                      const char *path_format, ...) __attribute__((format(printf, 3, 4)));

#define INSTR_PMU_FOLDER "bus/event_source/devices"

#endif
