/* What mpi/functions.txt says of an MPI function. */
#ifndef INSTR_DIAGNOSE_FUNCTION_CLASS_H
#define INSTR_DIAGNOSE_FUNCTION_CLASS_H

#include <stdbool.h>

struct function_class {
    const char *name, *family, *kind;
};

/* All "" for a function that it does not list. */
struct function_class function_class_of(const char *function);

/* Whether it asks if something has happened, and does not wait for it. */
bool mpi_function_is_test(const char *function);

#endif
