#include "abi.h"

bool instr_mpi_abi_load_family(void)
{
    return true;
}

void instr_mpi_abi_load_fortran(void)
{
}

instr_word instr_mpi_f2c(enum instr_mpi_handle_kind kind, int handle)
{
    (void)kind, (void)handle;
    return 0;
}

enum instr_mpi_progress instr_mpi_request_progress(instr_word request)
{
    (void)request;
    return PROGRESS_UNKNOWN;
}
