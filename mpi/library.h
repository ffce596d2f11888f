/* Finds the program's MPI library at run time. The layer does not link it, since the program may
 * use any MPI, or none. */
#ifndef INSTR_MPI_LIBRARY_H
#define INSTR_MPI_LIBRARY_H

#include <stdbool.h>

/* A function or variable as the program's MPI library sees it, such as "PMPI_T_init_thread", also
 * when that library was loaded with RTLD_LOCAL. NULL if there is none. Not for signal handlers. */
void *instr_mpi_symbol(const char *name);

/* The variable that the library with `function` in it uses by that name. Fortran's common blocks
 * are defined many times over, and which one a look-up finds changes as libraries are loaded. */
void *instr_mpi_variable_seen_by(const void *function, const char *name);

/* The definition that a wrapper hides: another tool's, or MPI's own. NULL if none is loaded. */
void *instr_mpi_hidden_symbol(const char *name);

/* The same for each of the first `count` stubs, which is far quicker than one by one. */
void instr_mpi_visit_hidden(int count, void (*visit)(int stub, void *hidden, void *user),
                            void *user);

/* Before a dlclose: has the libraries in which those have found something stay loaded. */
void instr_mpi_keep_libraries(void);

/* The library between the layer and the MPI that holds `marker`, if it may be translating from
 * another ABI; otherwise NULL. `site` is the program's call that started MPI. */
const char *instr_mpi_translator(const void *marker, const void *site);

/* The first line of it, from any MPI. NULL for a serial stand-in, which has no PMPI. */
const char *instr_mpi_library_version(void);

/* The library or program that holds an address. */
const char *instr_mpi_file_of(const void *address);

#endif
