/* The sections of the JSON report, as docs/json.md describes them. */
#ifndef INSTR_REPORT_SECTIONS_H
#define INSTR_REPORT_SECTIONS_H

#include <jansson.h>
#include <stdio.h>

struct profile;
struct diagnosis;

/* A profile, and what has been worked out from it so far. */
struct report;

/* Borrows the profile, which must outlive the report. */
struct report *report_create(struct profile *profile);
void report_destroy(struct report *report);

struct profile *report_profile(const struct report *report);

/* Made on first use, and owned by the report. NULL on failure, with instr_last_error set. */
const struct diagnosis *report_diagnosis(struct report *report);

/* A new reference to one top-level member, such as "run", "functions" or "plugins". NULL on
 * failure, with instr_last_error set. "ranks" and "traffic" grow with the job. */
json_t *report_section(struct report *report, const char *name);

/* Writes them all, a row at a time. Returns 0 or a negative instr_error. */
int report_write_json(struct report *report, FILE *output);

#endif
