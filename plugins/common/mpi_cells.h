/* Table cells for what an MPI record describes. */
#ifndef INSTR_PLUGINS_COMMON_MPI_CELLS_H
#define INSTR_PLUGINS_COMMON_MPI_CELLS_H

#include <instr/plugin.h>

/* Making a string cell takes a lock, so they are remembered. */
static inline int64_t function_cell(const instr_host *host, int function)
{
    static int64_t cells[1024];
    int64_t unremembered = 0;
    int64_t *cell =
        (size_t)function < sizeof cells / sizeof *cells ? &cells[function] : &unremembered;
    const char *name = instr_cell_get(cell) ? NULL : host->mpi_function_name(function);
    if (name && *name)
        instr_cell_set(cell, host->string(name));
    return instr_cell_get(cell);
}

static inline int64_t site_cell(const instr_host *host, uintptr_t return_address)
{
    return return_address ? host->address(return_address - 1) : 0;
}

/* Stands for a function and its call site, and is never 0. A call through a pointer may reach
 * several functions from one site. */
static inline uint64_t place_of(const instr_mpi_record *record)
{
    return record->site ^ (uint64_t)record->function << 52;
}

static inline size_t hash_to_bits(uint64_t key, int bits)
{
    return (key * 0x9e3779b97f4a7c15u) >> (64 - bits);
}

/* Rounds down to a power of two, or 0. */
static inline int64_t bin_of(int64_t value)
{
    return value > 0 ? INT64_C(1) << (63 - __builtin_clzll((uint64_t)value)) : 0;
}

#endif
