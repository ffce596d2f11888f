/* The library holds a layer for each family of MPI that it was built with. Each exported MPI name
 * is a stub, which its first call binds to the wrapper for the program's own MPI. */
#ifndef INSTR_MPI_DISPATCH_H
#define INSTR_MPI_DISPATCH_H

#include <stdbool.h>

#pragma GCC visibility push(hidden)

enum instr_mpi_abi { ABI_UNKNOWN, ABI_OPEN_MPI, ABI_MPICH, ABI_STANDARD };

struct instr_mpi_layer {
    enum instr_mpi_abi abi;
    const char *const *libraries; /* that it was built with, the C one first; ends with NULL */
    /* Prepares and returns the wrapper of a stub; NULL if that MPI did not have the function. */
    void *(*wrapper)(int stub);
};

enum instr_mpi_phase { PHASE_BEFORE, PHASE_MEASURED, PHASE_REFUSED, PHASE_ENDED };

extern enum instr_mpi_phase instr_mpi_phase;

/* Of the MPI that is loaded now. `marker`, if given, gets an address in its library. */
enum instr_mpi_abi instr_mpi_loaded_abi(const void **marker);
const char *instr_mpi_abi_name(enum instr_mpi_abi abi);

/* Binds the stub, and returns where it leads. Ends the process if no library has the function. */
void *instr_mpi_bind(int stub);

/* Binds all whose functions are loaded, so that a first call has no need of the loader. */
void instr_mpi_bind_loaded(bool with_fortran);

#pragma GCC visibility pop

#endif
