/* The least that any timing tool can do: read the cycle counter before and after each call. */
#include "cycles.h"

#include <mpi.h>

static __thread __attribute__((tls_model("initial-exec"))) volatile uint64_t total;

#define RETURN_TIMED(call)                                                                         \
    uint64_t start = cycles();                                                                     \
    int result = call;                                                                             \
    total += cycles() - start;                                                                     \
    return result

int MPI_Send(const void *data, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm)
{
    RETURN_TIMED(PMPI_Send(data, count, type, peer, tag, comm));
}

int MPI_Isend(const void *data, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    RETURN_TIMED(PMPI_Isend(data, count, type, peer, tag, comm, request));
}

int MPI_Irecv(void *data, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    RETURN_TIMED(PMPI_Irecv(data, count, type, peer, tag, comm, request));
}

int MPI_Waitall(int count, MPI_Request requests[], MPI_Status statuses[])
{
    RETURN_TIMED(PMPI_Waitall(count, requests, statuses));
}
