/* A run in the formats of other viewers. docs/reference/exports.md says what each one holds. */
#ifndef INSTR_EXPORT_EXPORT_H
#define INSTR_EXPORT_EXPORT_H

#include "present/names.h"
#include "report/measure.h"

#include <stdio.h>

struct export_request {
    profile *run;
    struct report *report;
    struct measures measures;
    const struct measure *chosen; /* one of them; NULL for perfetto and otf2 */
    int *ranks;                   /* sorted and distinct */
    size_t rank_count;
    const char *module; /* for gmon; NULL for the program */
};

/* Each returns 0, or a negative instr_error. */
int export_pprof(const struct export_request *request, FILE *output);
int export_folded(const struct export_request *request, FILE *output);
int export_perfetto(const struct export_request *request, FILE *output);
int export_callgrind(const struct export_request *request, FILE *output);
int export_gmon(const struct export_request *request, FILE *output);

/* Only with HAVE_OTF2. Writes OTF2_NAME.otf2, OTF2_NAME.def and the folder OTF2_NAME, which must
 * not exist yet. */
#define OTF2_NAME "traces"
int export_otf2(const struct export_request *request, const char *folder);

/* For the writers: each stack's own cost over the requested ranks. The caller frees it. */
int64_t *export_stack_costs(const struct export_request *request, const struct measure *measure);

/* Which ranks the export covers, and whether the run is whole. Pooled. */
const char *export_summary(const struct export_request *request);

/* A function's name without its parameters, on one line and harmless to a terminal. Pooled. */
const char *export_brief_name(const struct profile_function *function);

#endif
