/* The layer's record of each communicator, window and file. */
#ifndef INSTR_MPI_COMMUNICATORS_H
#define INSTR_MPI_COMMUNICATORS_H

#include "members.h"

#include <instr/service_mpi.h>

#pragma GCC visibility push(hidden)

/* World ranks in the order of the topology, or INSTR_MPI_NO_PEER: the sources, then the
 * destinations. */
struct instr_mpi_neighbors {
    int sources, destinations;
    int ranks[];
};

struct instr_communicator {
    instr_mpi_comm info;
    struct instr_mpi_members peers; /* those that its ranks name: the remote group, if it has one */
    struct instr_mpi_members local; /* empty unless it is an intercommunicator */
    uint64_t collectives;           /* entered so far */
    int function;                   /* that made it, or 0 */
    uintptr_t site;
    int64_t file; /* the cell that the observer of MPI-IO gave its name, or 0 */

    struct instr_mpi_members origins, targets; /* of a window's latest epochs */
    struct instr_mpi_neighbors *neighbors;     /* NULL until a neighbourhood collective */

    /* The registry's own, under its lock. */
    char name[MPI_MAX_OBJECT_NAME];
    bool lasting, freed, in_use;
    void *note;
    struct instr_communicator *next;
};

ALWAYS_INLINE bool is_intercommunicator(const struct instr_communicator *comm)
{
    return comm->local.size != 0;
}

/* A rank argument as a world rank, or one of plugin_mpi.h's stand-ins. */
ALWAYS_INLINE int world_rank(const struct instr_communicator *comm, int rank)
{
    if (LIKELY(comm && (unsigned)rank < (unsigned)comm->peers.size))
        return member_at(&comm->peers, rank);
    return rank == MPI_ANY_SOURCE ? INSTR_MPI_ANY_PEER : INSTR_MPI_NO_PEER;
}

/* Makes a record from the members before `name`, and takes over their tables. NULL if out of
 * memory. */
struct instr_communicator *instr_communicator_register(struct instr_communicator *draft);

/* Its handle is gone. The record is reused once no request or call refers to it. */
void instr_communicator_retire(struct instr_communicator *comm);

void instr_communicator_set_name(struct instr_communicator *comm, const char *name);

/* As in struct instr_mpi_service. */
void instr_communicators_visit(void (*visit)(const struct instr_mpi_comm_details *details));
int instr_communicator_member(const instr_mpi_comm *info, int index);

#pragma GCC visibility pop

#endif
