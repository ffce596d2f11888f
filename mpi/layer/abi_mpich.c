#include "sentinels.h"

#include <fnmatch.h>

static void *(*file_f2c)(MPI_Fint);
bool instr_mpich_f08_counts_from_0;

bool instr_mpi_abi_load_family(void)
{
    file_f2c = (void *(*)(MPI_Fint))instr_mpi_symbol("PMPI_File_f2c");
    const char *version = instr_mpi_library_version();
    instr_mpich_f08_counts_from_0 = version && fnmatch("MPICH Version:* 4.0*", version, 0) == 0;
    return true;
}

static instr_word value_of(const char *variable)
{
    const instr_word *address = (const instr_word *)address_of(variable);
    return address ? *address : 0;
}

void instr_mpi_abi_load_fortran(void)
{
    /* MPICH sets the variables in its first Fortran call, which would be too late for that call. */
    void (*set_variables)(void) = (void (*)(void))instr_mpi_symbol("mpirinitf_");
    if (set_variables && !value_of("MPI_F_STATUS_IGNORE"))
        set_variables();
    set_sentinels(BINDING_FORTRAN, (struct instr_mpi_sentinels){value_of("MPIR_F_MPI_IN_PLACE"),
                                                                value_of("MPI_F_STATUS_IGNORE"),
                                                                value_of("MPI_F_STATUSES_IGNORE")});
    struct instr_mpi_sentinels f08 = {address_of("MPIR_F08_MPI_IN_PLACE"),
                                      address_of("MPIR_F08_MPI_STATUS_IGNORE_OBJ"),
                                      address_of("MPIR_F08_MPI_STATUSES_IGNORE_OBJ")};
    set_sentinels(BINDING_F08, f08);
    set_sentinels(BINDING_F08_DESCRIPTORS, f08);
}

instr_word instr_mpi_f2c(enum instr_mpi_handle_kind kind, MPI_Fint handle)
{
    return kind == HANDLE_FILE && file_f2c ? (instr_word)file_f2c(handle) : (uint32_t)handle;
}

enum instr_mpi_progress instr_mpi_request_progress(instr_word request)
{
    (void)request;
    return PROGRESS_UNKNOWN;
}
