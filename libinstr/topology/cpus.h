/* Sets of CPUs, or of other objects, by the numbers that the operating system gives them. */
#ifndef INSTR_TOPOLOGY_CPUS_H
#define INSTR_TOPOLOGY_CPUS_H

#include <stdbool.h>
#include <stdio.h>
#include <sys/types.h>

#define INSTR_MOST_CPUS 8192

/* Laid out as the kernel's affinity masks are. */
struct instr_cpus {
    unsigned long words[INSTR_MOST_CPUS / (8 * sizeof(unsigned long))];
};

/* Numbers out of range are never members. */
void instr_cpus_add(struct instr_cpus *cpus, int number);
bool instr_cpus_has(const struct instr_cpus *cpus, int number);
int instr_cpus_count(const struct instr_cpus *cpus);
bool instr_cpus_equal(const struct instr_cpus *a, const struct instr_cpus *b);

/* As in "0-3,8". */
void instr_cpus_print(const struct instr_cpus *cpus, FILE *output);

/* A thread's affinity; 0 is the caller. False with errno on failure. */
bool instr_cpus_of_thread(pid_t thread, struct instr_cpus *cpus);
bool instr_cpus_bind_thread(pid_t thread, const struct instr_cpus *cpus);

#endif
