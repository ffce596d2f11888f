#ifndef INSTR_DIAGNOSE_DERIVE_H
#define INSTR_DIAGNOSE_DERIVE_H

struct profile;

/* Studies all ranks, and stores the few tables that diagnosis_create reads. `instr merge` ends with
 * it, so that reports on a merged profile need not. Returns 0 or a negative instr_error. */
int diagnose_derive(struct profile *run);

#endif
