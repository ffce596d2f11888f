/* As ring.c, without MPI_Init. The session that started the measurement closes first. */
#include <mpi.h>
#include <stdio.h>

int main(void)
{
#ifdef MPI_SESSION_NULL
    MPI_Session first, second;
    MPI_Group group;
    MPI_Comm comm;
    int rank, ranks, out[3] = {0}, in[3], sum;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &first);
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &second);
    MPI_Session_finalize(&first);
    MPI_Group_from_session_pset(second, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "ring", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Group_free(&group);
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &ranks);
    for (int i = 0; i < 10; i++)
        MPI_Sendrecv(out, 3, MPI_INT, (rank + 1) % ranks, 0, in, 3, MPI_INT, MPI_ANY_SOURCE, 0,
                     comm, MPI_STATUS_IGNORE);
    MPI_Allreduce(&ranks, &sum, 1, MPI_INT, MPI_SUM, comm);
    if (rank == 0)
        printf("sum %d\n", sum);
    MPI_Comm_free(&comm);
    return MPI_Session_finalize(&second);
#else
    puts("no sessions");
    return 0;
#endif
}
