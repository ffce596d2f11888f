/* For a family's instr_mpi_abi_load_fortran. */
#ifndef INSTR_MPI_SENTINELS_H
#define INSTR_MPI_SENTINELS_H

#include "abi.h"
#include "library.h"

/* As MPI's Fortran library sees it. */
static inline instr_word address_of(const char *variable)
{
    return (instr_word)instr_mpi_variable_seen_by(instr_mpi_symbol("pmpi_send_"), variable);
}

static inline void set_sentinels(enum instr_mpi_binding binding, struct instr_mpi_sentinels found)
{
    STORE(instr_mpi_sentinels[binding].in_place, found.in_place);
    STORE(instr_mpi_sentinels[binding].status_ignore, found.status_ignore);
    STORE(instr_mpi_sentinels[binding].statuses_ignore, found.statuses_ignore);
}

#endif
