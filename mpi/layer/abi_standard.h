/* The standard ABI of MPI 5: handles are pointers, and a status is read by asking MPI. It has no
 * Fortran bindings of its own; those built on it call the C functions. Part of abi.h. */
#ifndef INSTR_MPI_ABI_STANDARD_H
#define INSTR_MPI_ABI_STANDARD_H

#define OWN_ABI ABI_STANDARD

/* MPICH, which may be behind it, leaves that status unset. */
#define ISENDRECV_HAS_STATUS false

ALWAYS_INLINE bool handle_is_pointer(enum instr_mpi_handle_kind kind)
{
    (void)kind;
    return true;
}

ALWAYS_INLINE instr_word request_f2c(int request)
{
    (void)request;
    return (instr_word)MPI_REQUEST_NULL;
}

ALWAYS_INLINE bool request_is_trivial(instr_word request)
{
    return request == (instr_word)MPI_REQUEST_NULL;
}

ALWAYS_INLINE int first_index(enum instr_mpi_binding binding)
{
    return binding != BINDING_C;
}

ALWAYS_INLINE int64_t status_bytes(const instr_mpi_status *status)
{
    MPI_Count bytes = 0;
    instr_pmpi.Get_count_c(status, MPI_BYTE, &bytes);
    return bytes;
}

ALWAYS_INLINE bool status_is_cancelled(const instr_mpi_status *status)
{
    int cancelled = 0;
    instr_pmpi.Test_cancelled(status, &cancelled);
    return cancelled;
}

#endif
