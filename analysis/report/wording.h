/* Findings in words. The names in them are not escaped. Results are pooled. */
#ifndef INSTR_REPORT_WORDING_H
#define INSTR_REPORT_WORDING_H

#include "diagnose/diagnosis.h"

/* Whole sentences on one line: the evidence, and what to try. */
const char *wording_of_finding(struct profile *run, const struct finding *finding);

/* The command that shows the evidence. */
const char *wording_of_next(struct profile *run, const struct finding *finding);

/* The run, as a command line names it. Pooled. */
struct profile_run;
const char *wording_of_paths(const struct profile_run *run);

#endif
