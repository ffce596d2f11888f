/* Finds the program's MPI library at run time. The layer does not link it, since the program may
 * use another MPI than the one that instr was built for, or none. */
#ifndef INSTR_MPI_LIBRARY_H
#define INSTR_MPI_LIBRARY_H

#include <stdbool.h>

/* A function or variable as the program's MPI library sees it, such as "PMPI_T_init_thread", also
 * when that library was loaded with RTLD_LOCAL. NULL if there is none. Not for signal handlers. */
void *instr_mpi_symbol(const char *name);

/* The variable that the library with `function` in it uses by that name. Fortran's common blocks
 * are defined many times over, and which one a look-up finds changes as libraries are loaded. */
void *instr_mpi_variable_seen_by(const void *function, const char *name);

/* The definition that a wrapper hides: another tool's, or MPI's own. NULL if there is none. */
void *instr_mpi_hidden_symbol(const char *name);

/* The library or program that holds an address. */
const char *instr_mpi_file_of(const void *address);

/* Whether an address lies in this layer. */
bool instr_mpi_is_own(const void *address);

#endif
