/* The least that any timing tool can do: read the cycle counter before and after each call. */
#include <mpi.h>
#include <stdint.h>
#include <time.h>

static inline uint64_t ticks(void)
{
#if defined(__x86_64__)
    return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
    uint64_t count;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(count));
    return count;
#else
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000u + (uint64_t)now.tv_nsec;
#endif
}

static __thread __attribute__((tls_model("initial-exec"))) volatile uint64_t total;

#define RETURN_TIMED(call)                                                                         \
    uint64_t start = ticks();                                                                      \
    int result = call;                                                                             \
    total += ticks() - start;                                                                      \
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
