#include "volume.h"

#include "neighbors.h"

#include <stdlib.h>

typedef struct instr_mpi_volume volume;

/* The arguments that describe one direction. A function has either form of count and of type. */
struct side {
    enum instr_mpi_role count, counts, type, types;
};

static const struct side outgoing = {ROLE_COUNT, ROLE_COUNTS, ROLE_TYPE, ROLE_TYPES};
static const struct side incoming = {ROLE_IN_COUNT, ROLE_IN_COUNTS, ROLE_IN_TYPE, ROLE_IN_TYPES};

/* The bytes for, or from, one process. */
static int64_t block(const invocation *call, const struct side *side, int index)
{
    if (!has(call, side->counts))
        return bytes_argument(call, side->count, side->type);
    int64_t count = count_at(call, side->counts, index);
    if (count <= 0)
        return 0;
    return bytes_of(call, count,
                    has(call, side->types) ? raw_handle_at(call, side->types, HANDLE_TYPE, index)
                                           : raw_handle(call, side->type, HANDLE_TYPE));
}

static int64_t blocks(const invocation *call, const struct side *side, int processes)
{
    if (!has(call, side->counts))
        return processes > 0 ? processes * block(call, side, 0) : 0;
    int64_t bytes = 0;
    for (int i = 0; i < processes; i++)
        bytes += block(call, side, i);
    return bytes;
}

static MPI_Comm comm_handle(const invocation *call)
{
    return (MPI_Comm)handle_argument(call, ROLE_OBJECT, HANDLE_COMM);
}

/* These index the caller's arrays, so they come from MPI: the record is out of date if another
 * tool has hidden the communicator's release from us. */
struct shape {
    int rank, size, peers;
    int inter;
};

static struct shape shape_of(const invocation *call)
{
    struct shape shape = {0};
    MPI_Comm comm = comm_handle(call);
    instr_pmpi.Comm_rank(comm, &shape.rank);
    instr_pmpi.Comm_size(comm, &shape.size);
    instr_pmpi.Comm_test_inter(comm, &shape.inter);
    shape.peers = shape.size;
    if (shape.inter)
        instr_pmpi.Comm_remote_size(comm, &shape.peers);
    return shape;
}

static bool is_in_place(const invocation *call)
{
    instr_word buffer = *argument(call, ROLE_BUFFER);
    if (!is_fortran(call))
        return buffer == (instr_word)MPI_IN_PLACE;
    if (call->entry->binding == BINDING_F08_DESCRIPTORS)
        buffer = *(const instr_word *)buffer; /* a descriptor starts with the data's address */
    return buffer == LOAD(instr_mpi_sentinels[call->entry->binding].in_place);
}

/* In a rooted collective: the root has the whole, and each leaf one part of it. On an
 * intercommunicator the root is no leaf, and the rest of its group is neither. */
struct part {
    bool root, leaf;
};

static struct part part_of(const invocation *call, struct shape shape)
{
    int root = int_argument(call, ROLE_ROOT);
    if (shape.inter)
        return (struct part){.root = root == MPI_ROOT, .leaf = root >= 0};
    return (struct part){.root = root == shape.rank, .leaf = true};
}

static volume broadcast(const invocation *call)
{
    struct part part = part_of(call, shape_of(call));
    if (part.root)
        return (volume){block(call, &outgoing, 0), 0};
    return (volume){0, part.leaf ? block(call, &outgoing, 0) : 0};
}

static volume reduce(const invocation *call)
{
    struct part part = part_of(call, shape_of(call));
    int64_t bytes = part.root || part.leaf ? block(call, &outgoing, 0) : 0;
    return (volume){part.leaf ? bytes : 0, part.root ? bytes : 0};
}

/* A leaf's own part, which in place is described only as a block of the whole. */
static int64_t own_part(const invocation *call, const struct side *own, const struct side *whole,
                        int rank)
{
    return is_in_place(call) ? block(call, whole, rank) : block(call, own, 0);
}

static volume gather_between(const invocation *call, const struct side *own,
                             const struct side *whole)
{
    struct shape shape = shape_of(call);
    struct part part = has(call, ROLE_ROOT) ? part_of(call, shape) : (struct part){true, true};
    int64_t leaf_bytes = 0;
    if (part.leaf)
        leaf_bytes = part.root ? own_part(call, own, whole, shape.rank) : block(call, own, 0);
    return (volume){leaf_bytes, part.root ? blocks(call, whole, shape.peers) : 0};
}

static volume scatter(const invocation *call)
{
    volume mirrored = gather_between(call, &incoming, &outgoing);
    return (volume){mirrored.received, mirrored.sent};
}

static volume alltoall(const invocation *call)
{
    int peers = shape_of(call).peers;
    int64_t received = blocks(call, &incoming, peers);
    return (volume){is_in_place(call) ? received : blocks(call, &outgoing, peers), received};
}

static volume reduce_everywhere(const invocation *call)
{
    int64_t bytes = block(call, &outgoing, 0);
    bool gets_nothing = call->entry->family == FAMILY_EXSCAN && shape_of(call).rank == 0;
    return (volume){bytes, gets_nothing ? 0 : bytes};
}

static volume reduce_scatter(const invocation *call)
{
    struct shape shape = shape_of(call);
    return (volume){blocks(call, &outgoing, shape.size), block(call, &outgoing, shape.rank)};
}

/* Adds what goes to, or comes from, the neighbour at `index`. */
static void add_neighbour(const invocation *call, volume *total, int index, bool to, bool from)
{
    if (from)
        total->received += block(call, &incoming, index);
    if (to && call->entry->family == FAMILY_NEIGHBOR_ALLGATHER)
        total->sent = block(call, &outgoing, 0);
    else if (to)
        total->sent += block(call, &outgoing, index);
}

/* A neighbour may be MPI_PROC_NULL, as at an edge that does not wrap around. */
static volume neighbours(const invocation *call)
{
    volume total = {0};
    const struct instr_mpi_neighbors *all =
        call->comm ? instr_mpi_neighbors_of(call->comm, comm_handle(call)) : NULL;
    for (int i = 0; all && (i < all->sources || i < all->destinations); i++)
        add_neighbour(call, &total, i,
                      i < all->destinations && all->ranks[all->sources + i] != INSTR_MPI_NO_PEER,
                      i < all->sources && all->ranks[i] != INSTR_MPI_NO_PEER);
    return total;
}

static bool only_fetches(const invocation *call)
{
    return has(call, ROLE_OP) && (MPI_Op)handle_argument(call, ROLE_OP, HANDLE_OP) == MPI_NO_OP;
}

static bool has_null_target(const invocation *call)
{
    return has(call, ROLE_PEER) && int_argument(call, ROLE_PEER) == MPI_PROC_NULL;
}

static volume transfer(const invocation *call)
{
    if (has_null_target(call))
        return (volume){0};
    return (volume){has(call, ROLE_COUNT) && !only_fetches(call) ? block(call, &outgoing, 0) : 0,
                    has(call, ROLE_IN_COUNT) ? block(call, &incoming, 0) : 0};
}

static volume atomic(const invocation *call)
{
    if (has_null_target(call))
        return (volume){0};
    int64_t element = bytes_of(call, 1, raw_handle(call, ROLE_TYPE, HANDLE_TYPE));
    if (!has(call, ROLE_OP)) /* compare and swap */
        return (volume){2 * element, element};
    return (volume){only_fetches(call) ? 0 : element, element};
}

volume instr_mpi_volume_of(const invocation *call)
{
    switch (call->entry->family) {
    case FAMILY_BROADCAST:
        return broadcast(call);
    case FAMILY_GATHER:
    case FAMILY_ALLGATHER:
        return gather_between(call, &outgoing, &incoming);
    case FAMILY_SCATTER:
        return scatter(call);
    case FAMILY_ALLTOALL:
        return alltoall(call);
    case FAMILY_REDUCE:
        return reduce(call);
    case FAMILY_ALLREDUCE:
    case FAMILY_EXSCAN:
        return reduce_everywhere(call);
    case FAMILY_REDUCE_SCATTER:
        return reduce_scatter(call);
    case FAMILY_NEIGHBOR_ALLGATHER:
    case FAMILY_NEIGHBOR_ALLTOALL:
        return neighbours(call);
    case FAMILY_TRANSFER:
        return transfer(call);
    case FAMILY_ATOMIC:
        return atomic(call);
    default:
        return (volume){0};
    }
}
