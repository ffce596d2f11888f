/* Table cells for what the layer describes. */
#ifndef INSTR_PLUGINS_MPI_CELLS_H
#define INSTR_PLUGINS_MPI_CELLS_H

#include <instr/plugin.h>

static inline int64_t function_cell(const instr_host *host, int function)
{
    const char *name = host->mpi_function_name(function);
    return name && *name ? host->string(name) : 0;
}

static inline int64_t site_cell(const instr_host *host, uintptr_t return_address)
{
    return return_address ? host->address(return_address - 1) : 0;
}

#endif
