/* MPI's performance variables, which the preloaded layer reads through MPI_T. Use it only on the
 * thread that started MPI, between its MPI calls. */
#ifndef INSTR_SERVICE_MPIT_H
#define INSTR_SERVICE_MPIT_H

#include <stdbool.h>
#include <stdint.h>

#define INSTR_MPIT_SERVICE "instr.mpit.1"

struct instr_mpit_variable {
    char name[128];
    bool accumulates; /* a counter, aggregate or timer; else a level of some kind */
};

struct instr_mpit_service {
    /* Returns the number of variables, or -1 if this MPI has no MPI_T. */
    int (*begin)(void);
    bool (*describe)(int index, struct instr_mpit_variable *variable);
    /* For MPI_COMM_WORLD where it needs a communicator. NULL if it cannot be read. */
    struct instr_mpit_handle *(*open)(int index);
    /* The sum over its elements, with a timer's seconds as nanoseconds; or INSTR_NOT_MEASURED. */
    int64_t (*read)(struct instr_mpit_handle *handle);
};

#endif
