/* A rank takes tests that follow each other within a microsecond for a wait. Samples tell whether
 * it did small pieces of work between them all the same. */
#ifndef INSTR_DIAGNOSE_LOOPS_H
#define INSTR_DIAGNOSE_LOOPS_H

#include "diagnose/job.h"

/* Sets each rank's `works_between_tests`. */
void loops_find_work(struct job *job);

#endif
