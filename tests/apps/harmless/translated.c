/* A program that reaches MPI through a library with an ABI of its own, here a larger status.
 * With -DLIBRARY='"FILE"', that library, which loads FILE with -DSCOPE. */
#include <stdio.h>

typedef struct {
    char bytes[200];
} wide_status;

#ifdef LIBRARY

#include <dlfcn.h>
#include <string.h>

#define MPI_Init unused_MPI_Init
#define MPI_Finalize unused_MPI_Finalize
#define MPI_Irecv unused_MPI_Irecv
#define MPI_Waitall unused_MPI_Waitall
#include <mpi.h>
#undef MPI_Init
#undef MPI_Finalize
#undef MPI_Irecv
#undef MPI_Waitall

static void *mpi;

#define REAL(name) ((__typeof__(PMPI_##name) *)dlsym(mpi, "PMPI_" #name))
#ifdef OPEN_MPI
#undef OMPI_PREDEFINED_GLOBAL
#define OMPI_PREDEFINED_GLOBAL(type, global) ((type)dlsym(mpi, #global))
#endif

int MPI_Init(void)
{
    mpi = dlopen(LIBRARY, RTLD_NOW | SCOPE);
    return REAL(Init)(NULL, NULL);
}

int MPI_Finalize(void)
{
    return REAL(Finalize)();
}

int MPI_Irecv(int *buffer, MPI_Request *requests, int index)
{
    static const int one = 1;
    return REAL(Irecv)(buffer, 1, MPI_INT, 0, 0, MPI_COMM_SELF, &requests[index]) ||
           REAL(Send)(&one, 1, MPI_INT, 0, 0, MPI_COMM_SELF);
}

int MPI_Waitall(int count, MPI_Request *requests, wide_status *statuses)
{
    if (statuses)
        memset(statuses, 0xff, count * sizeof *statuses);
    return REAL(Waitall)(count, requests, MPI_STATUSES_IGNORE);
}

#else

int MPI_Init(void), MPI_Finalize(void), MPI_Irecv(int *buffer, void *requests, int index),
    MPI_Waitall(int count, void *requests, wide_status *statuses);

int main(void)
{
    enum { COUNT = 500 };
    static int in[COUNT], sum;
    static void *requests[COUNT];
    MPI_Init();
    for (int i = 0; i < COUNT; i++)
        MPI_Irecv(&in[i], requests, i);
    MPI_Waitall(COUNT, requests, NULL);
    for (int i = 0; i < COUNT; i++)
        sum += in[i];
    printf("%d\n", sum);
    return MPI_Finalize();
}

#endif
