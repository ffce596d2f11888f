/* Preloaded before a tool, this switches the tool on and off many times in one run, so that the
 * machine's slow spells fall on both alike. A stretch ends at each MPI_Allreduce that follows
 * point-to-point calls, where LAMMPS has no open request. Off, the tool is paused and the calls go
 * straight to MPI. Rank 0 prints each stretch: whether the tool was on, and its seconds. */
#include <dlfcn.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>

enum { MAX_STRETCHES = 10000 };

static double seconds[MAX_STRETCHES], began;
static int stretches;
static bool tool_is_on = true, exchanged;

/* Each pair has one of both, in an order that no rhythm of the program's follows. */
static bool is_on(int stretch)
{
    return __builtin_parity(stretch);
}

/* A tail call, so that the tool sees the program's own call site. */
#define PASS_ON(function, ...)                                                                     \
    static __typeof__(function) *tools;                                                            \
    if (!tools)                                                                                    \
        tools = (__typeof__(tools))dlsym(RTLD_NEXT, #function);                                    \
    return (tool_is_on ? tools : P##function)(__VA_ARGS__)

static void begin_stretch(MPI_Comm comm)
{
    PMPI_Barrier(comm);
    seconds[stretches++] = PMPI_Wtime() - began;
    tool_is_on = is_on(stretches);
    MPI_Pcontrol(tool_is_on);
    PMPI_Barrier(comm);
    began = PMPI_Wtime();
}

int MPI_Allreduce(const void *in, void *out, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm)
{
    if (exchanged && stretches < MAX_STRETCHES)
        begin_stretch(comm);
    exchanged = false;
    PASS_ON(MPI_Allreduce, in, out, count, type, op, comm);
}

int MPI_Send(const void *data, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm)
{
    PASS_ON(MPI_Send, data, count, type, peer, tag, comm);
}

int MPI_Irecv(void *data, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    PASS_ON(MPI_Irecv, data, count, type, peer, tag, comm, request);
}

int MPI_Wait(MPI_Request *request, MPI_Status *status)
{
    exchanged = true;
    PASS_ON(MPI_Wait, request, status);
}

int MPI_Sendrecv(const void *out, int out_count, MPI_Datatype out_type, int to, int out_tag,
                 void *in, int in_count, MPI_Datatype in_type, int from, int in_tag, MPI_Comm comm,
                 MPI_Status *status)
{
    PASS_ON(MPI_Sendrecv, out, out_count, out_type, to, out_tag, in, in_count, in_type, from,
            in_tag, comm, status);
}

/* The first few hold the program's set-up. */
int MPI_Finalize(void)
{
    int rank;
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int i = 8; i < stretches && rank == 0; i++)
        printf("stretch %d %.9f\n", is_on(i), seconds[i]);
    tool_is_on = true;
    PASS_ON(MPI_Finalize);
}
