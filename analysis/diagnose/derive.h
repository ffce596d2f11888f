#ifndef INSTR_DIAGNOSE_DERIVE_H
#define INSTR_DIAGNOSE_DERIVE_H

struct profile;

/* The merge's last step: studies all ranks, and stores the few tables that diagnosis_create reads.
 * Returns 0 or a negative instr_error. */
int diagnose_derive(struct profile *run);

#endif
