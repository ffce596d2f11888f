/* The stubs cover every MPI that instr was built with, so they include functions that the program's
 * own lacks. A program may test for those, by a weak reference or dlsym, and call what it finds. */
#ifndef INSTR_MPI_ABSENT_H
#define INSTR_MPI_ABSENT_H

/* Makes such tests fail as they would without instr. Call it once MPI's C library is loaded. */
void instr_mpi_withdraw_absent_functions(void) __attribute__((visibility("hidden")));

#endif
