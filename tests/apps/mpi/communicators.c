/* Makes communicators in every way on 4 ranks, and names each after the members that it must have.
 */
#include "expect.h"

#define WORLD MPI_COMM_WORLD

static void use(MPI_Comm comm, const char *how, const char *members)
{
    char name[MPI_MAX_OBJECT_NAME];
    if (comm == MPI_COMM_NULL)
        return;
    snprintf(name, sizeof name, "%s:%s", how, members);
    MPI_Comm_set_name(comm, name);
    MPI_Barrier(comm);
}

static int free_inner(MPI_Comm comm, int key, void *inner, void *unused)
{
    (void)comm, (void)key, (void)unused;
    return MPI_Comm_free(inner);
}

/* A library frees its own communicator from a callback, and a later one gets that handle. */
static void freed_inside_mpi(void)
{
    MPI_Comm outer, inner, later[2];
    int key;
    MPI_Comm_dup(WORLD, &outer);
    MPI_Comm_dup(WORLD, &inner);
    use(inner, "inner", "0-3");
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, free_inner, &key, NULL);
    MPI_Comm_set_attr(outer, key, &inner);
    MPI_Comm_free(&outer);
    for (int i = 0; i < 2; i++) {
        PMPI_Comm_split(WORLD, rank / 2, 0, &later[i]);
        use(later[i], i ? "unseen again" : "unseen", rank < 2 ? "0-1" : "2-3");
    }
}

int main(void)
{
    MPI_Comm comm, half, inter;
    MPI_Group world, three;
    MPI_Request request;
    begin(MPI_THREAD_SINGLE);
    for (int i = 0; i < 2; i++) {
        MPI_Comm_dup(WORLD, &comm);
        use(comm, i ? "second" : "first", "0-3");
        MPI_Comm_free(&comm);
    }
    MPI_Comm_idup(WORLD, &comm, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    use(comm, "idup", "0-3");

    MPI_Comm_group(WORLD, &world);
    MPI_Group_incl(world, 3, (int[]){3, 0, 1}, &three);
    for (int i = 0; i < 2 && rank != 2; i++) {
        MPI_Comm_create_group(WORLD, three, 5, &comm);
        use(comm, i ? "group again" : "group", "0-1,3");
    }
    MPI_Comm_create(WORLD, three, &comm);
    use(comm, "create", "0-1,3");

    MPI_Group_incl(world, 3, (int[]){0, 1, 3}, &three); /* starts like an evenly spaced one */
    MPI_Comm_create(WORLD, three, &comm);
    use(comm, "uneven", "0-1,3");

    MPI_Comm_split(WORLD, rank % 2, -rank, &half);
    use(half, "split", rank % 2 ? "1,3" : "0,2");
    MPI_Intercomm_create(half, 0, WORLD, rank % 2 ? 2 : 3, 1, &inter);
    use(inter, "inter", "0-3");
    MPI_Intercomm_merge(inter, rank % 2, &comm);
    use(comm, "merged", "0-3");
    freed_inside_mpi();
    return end();
}
