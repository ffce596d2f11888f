/* What the preloaded layer knows beyond the calls themselves. For serial hooks. */
#ifndef INSTR_SERVICE_MPI_H
#define INSTR_SERVICE_MPI_H

#include <instr/plugin.h>
#include <stdbool.h>

#define INSTR_MPI_SERVICE "instr.mpi.1"

/* The first communicators of a run stay listed after they are freed; later ones do not. */
#define INSTR_MPI_LASTING_COMMUNICATORS 1024

/* Valid during the visit only. */
struct instr_mpi_comm_details {
    const instr_mpi_comm *comm;
    const char *name;
    int function; /* the call that made it, or 0 */
    uintptr_t site;
    int64_t collectives; /* entered so far */
    bool lasting, freed;
    const int *neighbors; /* world ranks, or negative; none before a neighbourhood collective */
    int neighbor_count;
    void **note; /* NULL at first; there is one for all visitors, and the mpi plugin uses it */
};

/* A request that a thread waits on. */
struct instr_mpi_awaited {
    int64_t comm; /* an id, or 0 */
    uintptr_t site;
    int64_t collective;
    int function, peer, tag;
    bool receives;
    bool surely_pending; /* false if the MPI library does not show whether it has completed */
};

struct instr_mpi_service {
    void (*each_communicator)(void (*visit)(const struct instr_mpi_comm_details *details));
    /* The world rank of member `index`, below comm->size. Only during that communicator's visit. */
    int (*member)(const instr_mpi_comm *comm, int index);
    /* Fills up to `room` requests and returns how many there are. They are right only if the
     * thread's call stayed the same meanwhile. */
    int (*awaited)(const instr_thread *thread, struct instr_mpi_awaited *requests, int room);
};

#endif
