/* Open MPI: handles are pointers, and Fortran's are indexes into tables. Part of abi.h. */
#ifndef INSTR_MPI_ABI_OPEN_MPI_H
#define INSTR_MPI_ABI_OPEN_MPI_H

#define OWN_ABI ABI_OPEN_MPI
#define ISENDRECV_HAS_STATUS true

/* clang-format off */
#define OPEN_MPI_GLOBALS(X)                                                                        \
    X(ompi_mpi_comm_world) X(ompi_mpi_comm_self) X(ompi_mpi_comm_null) X(ompi_mpi_op_no_op)        \
    X(ompi_mpi_datatype_null) X(ompi_request_null) X(ompi_request_empty)
/* clang-format on */

extern struct instr_open_mpi {
#define DECLARE(name) void *name;
    OPEN_MPI_GLOBALS(DECLARE)
#undef DECLARE
    MPI_Request (*request_f2c)(MPI_Fint);
    MPI_Fint fortran_request_empty; /* so common that it is worth not asking for */
} instr_open_mpi;

/* Makes MPI_COMM_WORLD and the like stand for the addresses found at run time. */
#undef OMPI_PREDEFINED_GLOBAL
#define OMPI_PREDEFINED_GLOBAL(type, global) ((type)instr_open_mpi.global)

ALWAYS_INLINE bool handle_is_pointer(enum instr_mpi_handle_kind kind)
{
    (void)kind;
    return true;
}

ALWAYS_INLINE instr_word request_f2c(MPI_Fint request)
{
    if (request == 0)
        return (instr_word)instr_open_mpi.ompi_request_null;
    if (request == instr_open_mpi.fortran_request_empty)
        return (instr_word)instr_open_mpi.ompi_request_empty;
    return (instr_word)instr_open_mpi.request_f2c(request);
}

/* The null request, or the one that stands for all that were complete when posted. */
ALWAYS_INLINE bool request_is_trivial(instr_word request)
{
    return request == (instr_word)instr_open_mpi.ompi_request_empty ||
           request == (instr_word)instr_open_mpi.ompi_request_null;
}

/* What MPI_Waitany and its kin call the first request. */
ALWAYS_INLINE int first_index(enum instr_mpi_binding binding)
{
    return binding != BINDING_C;
}

ALWAYS_INLINE int64_t status_bytes(const instr_mpi_status *status)
{
    return (int64_t)status->_ucount;
}

ALWAYS_INLINE bool status_is_cancelled(const instr_mpi_status *status)
{
    return status->_cancelled;
}

#endif
