/* Two ranks spawn two more, and each sends 8 bytes to its twin. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    MPI_Comm other;
    int rank, data[2] = {0};
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_get_parent(&other);
    if (other == MPI_COMM_NULL) {
        /* Open MPI 5 does not pass the variables of -x on. */
        char preload[4096];
        const char *libraries = getenv("LD_PRELOAD");
        snprintf(preload, sizeof preload, "LD_PRELOAD=%s", libraries ? libraries : "");
        char *words[] = {preload, argv[0], NULL};
        MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
        if (MPI_Comm_spawn("/usr/bin/env", words, 2, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &other,
                           MPI_ERRCODES_IGNORE) != MPI_SUCCESS)
            MPI_Abort(MPI_COMM_WORLD, 77);
        MPI_Send(data, 2, MPI_INT, rank, 0, other);
    } else {
        MPI_Recv(data, 2, MPI_INT, rank, 0, other, MPI_STATUS_IGNORE);
    }
    MPI_Comm_disconnect(&other);
    return MPI_Finalize();
}
