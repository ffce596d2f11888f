/* MPICH and its derivatives: handles are integers, the same in Fortran. Part of abi.h. */
#ifndef INSTR_MPI_ABI_MPICH_H
#define INSTR_MPI_ABI_MPICH_H

#define OWN_ABI ABI_MPICH

/* The status of a completed MPI_Isendrecv is left unset. */
#define ISENDRECV_HAS_STATUS false

/* A fault of MPICH 4.0. */
extern bool instr_mpich_f08_counts_from_0;

ALWAYS_INLINE bool handle_is_pointer(enum instr_mpi_handle_kind kind)
{
    return kind == HANDLE_FILE;
}

ALWAYS_INLINE instr_word request_f2c(MPI_Fint request)
{
    return (uint32_t)request;
}

/* The null request, or a built-in one that stands for all that were complete when posted. */
ALWAYS_INLINE bool request_is_trivial(instr_word request)
{
    return (int32_t)request >= 0;
}

/* What MPI_Waitany and its kin call the first request. */
ALWAYS_INLINE int first_index(enum instr_mpi_binding binding)
{
    return binding == BINDING_FORTRAN || (binding != BINDING_C && !instr_mpich_f08_counts_from_0);
}

ALWAYS_INLINE int64_t status_bytes(const instr_mpi_status *status)
{
    return (int64_t)((uint32_t)status->count_hi_and_cancelled >> 1) << 32 |
           (uint32_t)status->count_lo;
}

ALWAYS_INLINE bool status_is_cancelled(const instr_mpi_status *status)
{
    return status->count_hi_and_cancelled & 1;
}

#endif
