/* Libraries that are known by their file names, such as "libc.so.6". */
#ifndef INSTR_SYMBOLS_RUNTIMES_H
#define INSTR_SYMBOLS_RUNTIMES_H

#include <stdbool.h>

bool library_is_mpi(const char *name);
bool library_is_openmp(const char *name);

/* The C library, its mathematics and its loader. */
bool library_is_libc(const char *name);

/* A language's runtime, MPI, instr, or a common library for numerics, files or memory. */
bool library_is_common(const char *name);

#endif
