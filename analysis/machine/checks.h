/* The checks of `instr doctor`. Each appends to a JSON array of {name, status, finding, cure}. */
#ifndef INSTR_MACHINE_CHECKS_H
#define INSTR_MACHINE_CHECKS_H

#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>

enum verdict {
    VERDICT_OK,
    VERDICT_LIMITED, /* a run works, and measures less */
    VERDICT_PROBLEM, /* a run would give no results */
};

/* `cure` is NULL if nothing needs doing. */
void checks_add(json_t *checks, const char *name, enum verdict verdict, const char *finding,
                const char *cure);

/* The hardware, the kernel's rules and this user's limits. */
void check_machine(json_t *checks);

/* instr's own files, the MPI they were built for, the settings and the output folder. */
void check_installation(json_t *checks);

bool checks_have_problem(const json_t *checks);
void checks_print(const json_t *checks, FILE *output);

#endif
