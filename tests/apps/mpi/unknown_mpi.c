/* A program of an MPI that instr has no layer for. With -DLIBRARY, that MPI. */
#include <stdio.h>

int MPI_Init(int *argc, char ***argv), MPI_Finalize(void);
int MPI_Recv(long a, long b, long c, long d, long e, long f, long g);

#ifdef LIBRARY

int MPI_Init(int *argc, char ***argv)
{
    return argc || argv;
}

int MPI_Finalize(void)
{
    return 0;
}

int MPI_Recv(long a, long b, long c, long d, long e, long f, long g)
{
    return (int)(a + b + c + d + e + f + g);
}

int PMPI_Get_library_version(char *text, int *length)
{
    *length = sprintf(text, "Unknown MPI 9");
    return 0;
}

#else

int main(void)
{
    MPI_Init(NULL, NULL);
    printf("%d\n", MPI_Recv(1, 2, 3, 4, 5, 6, 7));
    return MPI_Finalize();
}

#endif
