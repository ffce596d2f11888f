#include "sentinels.h"

struct instr_open_mpi instr_open_mpi;
typedef void *(*handle_converter)(MPI_Fint);
static handle_converter converters[HANDLE_GROUP + 1];

/* Where a request keeps the word that is 1 once it is complete; 0 if that is not known. */
static size_t completion_offset;

/* The word follows the request's status, which is easy to spot in the empty request. */
static void find_completion_word(void)
{
    enum { SEARCHED_BYTES = 128 };
    const char *empty = instr_open_mpi.ompi_request_empty;
    for (size_t at = 0; at + sizeof(MPI_Status) < SEARCHED_BYTES; at += sizeof(instr_word)) {
        const instr_mpi_status *status = (const void *)(empty + at);
        const instr_word *word = (const void *)(status + 1);
        if (status->MPI_SOURCE == MPI_PROC_NULL && status->MPI_TAG == MPI_ANY_TAG && *word == 1)
            completion_offset = at + sizeof *status;
    }
}

bool instr_mpi_abi_load_family(void)
{
#define FIND(name)                                                                                 \
    instr_open_mpi.name = instr_mpi_symbol(#name);                                                 \
    if (!instr_open_mpi.name)                                                                      \
        return false;
    OPEN_MPI_GLOBALS(FIND)
#undef FIND
    static const char *const names[] = {
        [HANDLE_COMM] = "PMPI_Comm_f2c",       [HANDLE_WIN] = "PMPI_Win_f2c",
        [HANDLE_FILE] = "PMPI_File_f2c",       [HANDLE_REQUEST] = "PMPI_Request_f2c",
        [HANDLE_MESSAGE] = "PMPI_Message_f2c", [HANDLE_TYPE] = "PMPI_Type_f2c",
        [HANDLE_OP] = "PMPI_Op_f2c",           [HANDLE_GROUP] = "PMPI_Group_f2c",
#ifdef MPI_SESSION_NULL
        [HANDLE_SESSION] = "PMPI_Session_f2c",
#endif
    };
    for (size_t kind = HANDLE_COMM; kind < sizeof names / sizeof names[0]; kind++)
        converters[kind] = names[kind] ? (handle_converter)instr_mpi_symbol(names[kind]) : NULL;
    instr_open_mpi.request_f2c = (MPI_Request(*)(MPI_Fint))instr_mpi_symbol("PMPI_Request_f2c");
    MPI_Fint (*request_c2f)(MPI_Request) =
        (MPI_Fint(*)(MPI_Request))instr_mpi_symbol("PMPI_Request_c2f");
    if (!request_c2f || !instr_open_mpi.request_f2c)
        return false;
    instr_open_mpi.fortran_request_empty = request_c2f(instr_open_mpi.ompi_request_empty);
    find_completion_word();
    return true;
}

void instr_mpi_abi_load_fortran(void)
{
    struct instr_mpi_sentinels found = {address_of("mpi_fortran_in_place_"),
                                        address_of("mpi_fortran_status_ignore_"),
                                        address_of("mpi_fortran_statuses_ignore_")};
    for (int binding = BINDING_FORTRAN; binding < BINDING_COUNT; binding++)
        set_sentinels(binding, found);
}

instr_word instr_mpi_f2c(enum instr_mpi_handle_kind kind, MPI_Fint handle)
{
    return converters[kind] ? (instr_word)converters[kind](handle) : 0;
}

/* MPI may free the request at any moment, so the kernel reads it for us. */
enum instr_mpi_progress instr_mpi_request_progress(instr_word request)
{
    instr_word word;
    if (!completion_offset || !instr_layer_peek(&word, request + completion_offset, sizeof word))
        return PROGRESS_UNKNOWN;
    return word == 1 ? PROGRESS_COMPLETE : PROGRESS_PENDING;
}
