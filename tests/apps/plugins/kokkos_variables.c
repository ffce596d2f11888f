/* Looks for a tool as a statically linked Kokkos of that RELEASE does, and names what is set. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static void look_at(const char *variable)
{
    if (getenv(variable))
        puts(variable);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    look_at("KOKKOS_PROFILE_LIBRARY");
#if RELEASE >= 4
    look_at("KOKKOS_TOOLS_LIBS");
#endif
    return MPI_Finalize();
}
