/* What `instr doctor --validate` prints. */
#ifndef INSTR_MACHINE_VALIDATION_REPORT_H
#define INSTR_MACHINE_VALIDATION_REPORT_H

#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>

/* Runs every test. A row has the members of struct validation. */
json_t *validation_take(void);

/* If none is wrong, and at least one could be run. */
bool validation_passes(const json_t *rows);

void validation_print(const json_t *rows, FILE *output);

#endif
