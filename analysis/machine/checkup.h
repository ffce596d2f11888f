/* The checks of `instr doctor`. Each appends to a JSON array of {name, status, finding, cure}. */
#ifndef INSTR_MACHINE_CHECKUP_H
#define INSTR_MACHINE_CHECKUP_H

#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>

enum verdict {
    VERDICT_OK,
    VERDICT_LIMITED, /* a run works, and measures less */
    VERDICT_PROBLEM, /* a run would give no results */
};

/* `cure` is NULL if nothing needs doing. */
void checkup_add(json_t *checks, const char *name, enum verdict verdict, const char *finding,
                 const char *cure);

/* The hardware, the kernel's rules and this user's limits. */
void checkup_machine(json_t *checks);

/* instr's own files, the MPI they were built for, the settings and the output folder. */
void checkup_installation(json_t *checks);

bool checkup_has_problem(const json_t *checks);
void checkup_print(const json_t *checks, FILE *output);

#endif
