/* Every collective on 4 ranks, with junk in each argument that MPI ignores. */
#include "expect.h"

#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

#define WORLD MPI_COMM_WORLD
#define INT MPI_INT
#define NO_TYPE MPI_DATATYPE_NULL

static int out[256], in[256];
static const int rising[] = {1, 2, 3, 4}, places[] = {0, 8, 16, 24}, offsets[] = {0, 64, 128, 192};
static void *volatile junk = (void *)8;

static void rooted(void)
{
    int root = rank == 1, own = rising[rank];
    EXPECT(root * 20, !root * 20, MPI_Bcast(in, 5, INT, 1, WORLD));
    EXPECT(20, root * 20, MPI_Reduce(out, root ? in : NULL, 5, INT, MPI_SUM, 1, WORLD));
    if (root) {
        EXPECT(20, 20, MPI_Reduce(MPI_IN_PLACE, in, 5, INT, MPI_SUM, 1, WORLD));
        EXPECT(8, 32, MPI_Gather(out, 2, INT, in, 2, INT, 1, WORLD));
        EXPECT(8, 32, MPI_Gather(MPI_IN_PLACE, 999, NO_TYPE, in, 2, INT, 1, WORLD));
        EXPECT(8, 40, MPI_Gatherv(MPI_IN_PLACE, 999, NO_TYPE, in, rising, places, INT, 1, WORLD));
        EXPECT(32, 8, MPI_Scatter(out, 2, INT, MPI_IN_PLACE, 999, NO_TYPE, 1, WORLD));
        EXPECT(40, 8, MPI_Scatterv(out, rising, places, INT, in, own, INT, 1, WORLD));
        return;
    }
    EXPECT(20, 0, MPI_Reduce(out, NULL, 5, INT, MPI_SUM, 1, WORLD));
    for (int i = 0; i < 2; i++)
        EXPECT(8, 0, MPI_Gather(out, 2, INT, NULL, 999, NO_TYPE, 1, WORLD));
    EXPECT(4 * own, 0, MPI_Gatherv(out, own, INT, NULL, junk, junk, NO_TYPE, 1, WORLD));
    EXPECT(0, 8, MPI_Scatter(NULL, 999, NO_TYPE, in, 2, INT, 1, WORLD));
    EXPECT(0, 4 * own, MPI_Scatterv(NULL, junk, junk, NO_TYPE, in, own, INT, 1, WORLD));
}

static void all_to_all(void)
{
    int own = rising[rank], same[] = {own, own, own, own}, ones[] = {1, 1, 1, 1};
    MPI_Datatype types[] = {MPI_CHAR, MPI_SHORT, INT, MPI_DOUBLE}, t = types[rank];
    MPI_Datatype alike[] = {t, t, t, t};
    EXPECT(0, 0, MPI_Barrier(WORLD));
    EXPECT(12, 12, MPI_Allreduce(MPI_IN_PLACE, in, 3, INT, MPI_SUM, WORLD));
    EXPECT(12, 12, MPI_Scan(out, in, 3, INT, MPI_SUM, WORLD));
    EXPECT(12, rank ? 12 : 0, MPI_Exscan(out, in, 3, INT, MPI_SUM, WORLD));
    EXPECT(8, 32, MPI_Allgather(out, 2, INT, in, 2, INT, WORLD));
    EXPECT(8, 32, MPI_Allgather(MPI_IN_PLACE, 999, NO_TYPE, in, 2, INT, WORLD));
    EXPECT(4 * own, 40, MPI_Allgatherv(MPI_IN_PLACE, 9, NO_TYPE, in, rising, places, INT, WORLD));
    EXPECT(32, 32, MPI_Alltoall(out, 2, INT, in, 2, INT, WORLD));
    EXPECT(32, 32, MPI_Alltoall(MPI_IN_PLACE, 999, NO_TYPE, in, 2, INT, WORLD));
    EXPECT(40, 16 * own, MPI_Alltoallv(out, rising, places, INT, in, same, places, INT, WORLD));
    EXPECT(16, 16, MPI_Alltoallv(MPI_IN_PLACE, junk, junk, NO_TYPE, in, ones, places, INT, WORLD));
    EXPECT(15, 4 << rank,
           MPI_Alltoallw(out, ones, offsets, types, in, ones, offsets, alike, WORLD));
    EXPECT(40, 4 * own, MPI_Reduce_scatter(out, in, rising, INT, MPI_SUM, WORLD));
    EXPECT(32, 8, MPI_Reduce_scatter_block(out, in, 2, INT, MPI_SUM, WORLD));
}

static void non_blocking(void)
{
    MPI_Request r;
    EXPECT(0, 0, MPI_Ibarrier(WORLD, &r));
    EXPECT(0, 0, MPI_Wait(&r, MPI_STATUS_IGNORE));
    EXPECT(8, rank == 2 ? 32 : 0, MPI_Igather(out, 2, INT, in, 2, INT, 2, WORLD, &r));
    MPI_Wait(&r, MPI_STATUS_IGNORE);
#ifdef MPI_SESSION_NULL
    EXPECT(0, 0, MPI_Allgather_init(out, 2, INT, in, 2, INT, WORLD, MPI_INFO_NULL, &r));
#else
    EXPECT(0, 0, MPIX_Allgather_init(out, 2, INT, in, 2, INT, WORLD, MPI_INFO_NULL, &r));
#endif
    for (int i = 0; i < 3; i++) {
        EXPECT(8, 32, MPI_Start(&r));
        MPI_Wait(&r, MPI_STATUS_IGNORE);
    }
    MPI_Request_free(&r);
#if MPI_VERSION >= 4
    const MPI_Count counts[] = {1, 2, 3, 4};
    EXPECT(40, 4 * rising[rank], MPI_Reduce_scatter_c(out, in, counts, INT, MPI_SUM, WORLD));
#endif
}

/* A line whose ends have one neighbour, and a star that points away from rank 0. */
static void neighbourhoods(void)
{
    MPI_Comm line, star;
    int near = rank == 0 || rank == 3 ? 1 : 2, hub = rank == 0;
    EXPECT(0, 0, MPI_Cart_create(WORLD, 1, &ranks, (int[]){0}, 0, &line));
    EXPECT(8, 8 * near, MPI_Neighbor_allgather(out, 2, INT, in, 2, INT, line));
    EXPECT(8 * near, 8 * near, MPI_Neighbor_alltoall(out, 2, INT, in, 2, INT, line));
    MPI_Dist_graph_create_adjacent(WORLD, !hub, (int[]){0}, rising, 3 * hub, rising, rising,
                                   MPI_INFO_NULL, 0, &star);
    EXPECT(24 * hub, 4 * rank,
           MPI_Neighbor_alltoallv(out, rising, places, INT, in, &rank, places, INT, star));
#ifndef OPEN_MPI /* which crashes on MPI_PROC_NULL here */
    int before[] = {MPI_PROC_NULL, (rank + ranks - 1) % ranks};
    int after[] = {(rank + 1) % ranks, MPI_PROC_NULL};
    MPI_Comm ring;
    MPI_Dist_graph_create_adjacent(WORLD, 2, before, rising, 2, after, rising, MPI_INFO_NULL, 0,
                                   &ring);
    EXPECT(8, 8, MPI_Neighbor_alltoall(out, 2, INT, in, 2, INT, ring));
#endif
}

/* Ranks 0 to 2 on one side, and rank 3 on the other. */
static void unequal_groups(void)
{
    MPI_Comm side, inter;
    int alone = rank == 3, root = alone ? 1 : rank == 1 ? MPI_ROOT : MPI_PROC_NULL;
    MPI_Comm_split(WORLD, alone, 0, &side);
    MPI_Intercomm_create(side, 0, WORLD, alone ? 0 : 3, 7, &inter);
    EXPECT(rank == 1 ? 20 : 0, 20 * alone, MPI_Bcast(in, 5, INT, root, inter));
    EXPECT(20 * alone, rank == 1 ? 20 : 0, MPI_Reduce(out, in, 5, INT, MPI_SUM, root, inter));
    EXPECT(8 * !alone, 24 * alone,
           MPI_Gather(out, 2, INT, in, 2, INT, alone ? MPI_ROOT : 0, inter));
    EXPECT(8, alone ? 24 : 8, MPI_Allgather(out, 2, INT, in, 2, INT, inter));
    if (alone) {
        EXPECT(12, 0, MPI_Send(out, 3, INT, 2, 0, inter));
        expect_traffic(2, 1, 12, 0, 0);
    } else if (rank == 2) {
        EXPECT(0, 12, MPI_Recv(in, 9, INT, MPI_ANY_SOURCE, 0, inter, MPI_STATUS_IGNORE));
        expect_traffic(3, 0, 0, 1, 12);
    }
}

int main(void)
{
    begin(MPI_THREAD_SINGLE);
    rooted();
    all_to_all();
    non_blocking();
    neighbourhoods();
    unequal_groups();
    return end();
}
