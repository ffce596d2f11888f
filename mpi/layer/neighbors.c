#include "neighbors.h"

/* With as much room again, for weights. */
static struct instr_mpi_neighbors *allocate(int sources, int destinations)
{
    struct instr_mpi_neighbors *neighbors = instr_layer_allocate(
        sizeof *neighbors + 2 * ((size_t)sources + (size_t)destinations) * sizeof(int));
    if (neighbors)
        *neighbors = (struct instr_mpi_neighbors){sources, destinations};
    return neighbors;
}

static struct instr_mpi_neighbors *ask_lists(MPI_Comm handle)
{
    int sources = 0, destinations = 0, weighted;
    instr_pmpi.Dist_graph_neighbors_count(handle, &sources, &destinations, &weighted);
    struct instr_mpi_neighbors *neighbors = allocate(sources, destinations);
    if (!neighbors)
        return NULL;
    int *from = neighbors->ranks, *to = from + sources, count = sources + destinations;
    instr_pmpi.Dist_graph_neighbors(handle, sources, from, from + count, destinations, to,
                                    to + count);
    return neighbors;
}

/* In a grid or a graph, the sources are the destinations. */
static struct instr_mpi_neighbors *ask_symmetric(MPI_Comm handle, int topology, int rank)
{
    int count = 0;
    if (topology == MPI_CART && instr_pmpi.Cartdim_get(handle, &count) == MPI_SUCCESS)
        count *= 2;
    else if (topology == MPI_GRAPH)
        instr_pmpi.Graph_neighbors_count(handle, rank, &count);
    struct instr_mpi_neighbors *neighbors = allocate(count, count);
    if (!neighbors)
        return NULL;
    int *ranks = neighbors->ranks;
    for (int i = 0; topology == MPI_CART && i < count; i += 2)
        instr_pmpi.Cart_shift(handle, i / 2, 1, &ranks[i], &ranks[i + 1]);
    if (topology == MPI_GRAPH)
        instr_pmpi.Graph_neighbors(handle, rank, count, ranks);
    memcpy(ranks + count, ranks, count * sizeof *ranks);
    return neighbors;
}

const struct instr_mpi_neighbors *instr_mpi_neighbors_of(struct instr_communicator *comm,
                                                         MPI_Comm handle)
{
    if (comm->neighbors)
        return comm->neighbors;
    int topology = MPI_UNDEFINED;
    instr_pmpi.Topo_test(handle, &topology);
    struct instr_mpi_neighbors *neighbors = topology == MPI_DIST_GRAPH
                                                ? ask_lists(handle)
                                                : ask_symmetric(handle, topology, comm->info.rank);
    for (int i = 0; neighbors && i < neighbors->sources + neighbors->destinations; i++)
        neighbors->ranks[i] = world_rank(comm, neighbors->ranks[i]);
    __atomic_store_n(&comm->neighbors, neighbors, __ATOMIC_RELEASE);
    return neighbors;
}
