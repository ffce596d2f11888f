#ifndef INSTR_DIAGNOSE_EFFICIENCY_H
#define INSTR_DIAGNOSE_EFFICIENCY_H

#include "diagnose/job.h"

/* DERIVED_EFFICIENCIES, for the run and each region. The caller destroys it. */
struct table *efficiencies_tabulate(const struct job *job);

#endif
