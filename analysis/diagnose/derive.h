#ifndef INSTR_DIAGNOSE_DERIVE_H
#define INSTR_DIAGNOSE_DERIVE_H

#include "diagnose/diagnosis.h"

/* Puts a finding into words, pooled. */
typedef const char *(*finding_writer)(struct profile *run, const struct finding *finding);

/* Studies all ranks, and stores the few tables that diagnosis_create reads. `instr merge` ends with
 * it, so that reports on a merged profile need not. `write` gives other readers of the file a text
 * for each finding, and may be NULL. Returns 0 or a negative instr_error. */
int diagnose_derive(struct profile *run, finding_writer write);

#endif
