/* Puts the findings about memory into words. */
#ifndef INSTR_REPORT_MEMORY_WORDING_H
#define INSTR_REPORT_MEMORY_WORDING_H

#include "diagnose/diagnosis.h"

/* For a finding whose evidence is EVIDENCE_MEMORY. Pooled. */
const char *wording_of_memory(struct profile *run, const struct finding *finding);

#endif
