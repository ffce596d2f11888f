/* A plain PMPI tool that counts MPI_Sendrecv. With WRAP_INIT it takes MPI_Init as well. */
#include <mpi.h>
#include <stdio.h>

static int calls;

#ifdef WRAP_INIT
int MPI_Init(int *argc, char ***argv)
{
    return PMPI_Init(argc, argv);
}
#endif

int MPI_Sendrecv(const void *out, int count, MPI_Datatype type, int to, int tag, void *in, int room,
                 MPI_Datatype in_type, int from, int from_tag, MPI_Comm comm, MPI_Status *status)
{
    calls++;
    return PMPI_Sendrecv(out, count, type, to, tag, in, room, in_type, from, from_tag, comm,
                         status);
}

__attribute__((destructor)) static void report(void)
{
    if (calls)
        printf("the other tool saw %d\n", calls);
}
