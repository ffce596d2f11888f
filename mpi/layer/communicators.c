#include "communicators.h"

#include "thread_state.h"

#include <stdio.h>
#include <stdlib.h>

enum { LASTING_TABLE_BYTES = 1 << 20, SWEEP_INTERVAL = 256 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct instr_communicator *listed, *spare;
static size_t lasting_count, lasting_bytes;
static size_t retired_since_sweep, listed_at_sweep;

static bool may_last(const struct instr_communicator *comm)
{
    size_t bytes = instr_mpi_members_bytes(&comm->peers) + instr_mpi_members_bytes(&comm->local);
    if (lasting_count == INSTR_MPI_LASTING_COMMUNICATORS ||
        lasting_bytes + bytes > LASTING_TABLE_BYTES)
        return false;
    lasting_count++;
    lasting_bytes += bytes;
    return true;
}

static void fill(struct instr_communicator *comm, const struct instr_communicator *draft)
{
    STORE(comm->info.id, draft->info.id);
    STORE(comm->info.size, draft->peers.size + draft->local.size);
    STORE(comm->info.rank, draft->info.rank);
    STORE(comm->collectives, 0);
    comm->peers = draft->peers;
    comm->local = draft->local;
    comm->function = draft->function;
    comm->site = draft->site;
    STORE(comm->file, 0);
    comm->name[0] = '\0';
    comm->lasting = may_last(comm);
    comm->freed = false;
    comm->note = NULL;
}

struct instr_communicator *instr_communicator_register(struct instr_communicator *draft)
{
    pthread_mutex_lock(&lock);
    struct instr_communicator *comm = spare ? spare : calloc(1, sizeof *comm);
    if (comm) {
        spare = comm->next;
        fill(comm, draft);
        comm->next = listed;
        listed = comm;
    }
    pthread_mutex_unlock(&lock);
    return comm;
}

static void mark_in_use(struct instr_communicator *comm)
{
    if (comm)
        comm->in_use = true;
}

static void mark_open_call(const struct instr_mpi_thread *state, void *unused)
{
    (void)unused;
    mark_in_use((struct instr_communicator *)LOAD(state->thread->call.comm));
}

/* Looking for users now and then spares every request a reference count. */
static void sweep(void)
{
    instr_mpi_slots_visit(mark_in_use);
    instr_mpi_threads_visit(mark_open_call, NULL);
    retired_since_sweep = listed_at_sweep = 0;
    for (struct instr_communicator **link = &listed, *comm; (comm = *link);) {
        if (comm->freed && !comm->lasting && !comm->in_use) {
            instr_mpi_members_clear(&comm->peers);
            instr_mpi_members_clear(&comm->local);
            instr_mpi_members_clear(&comm->origins);
            instr_mpi_members_clear(&comm->targets);
            instr_layer_release(comm->neighbors);
            STORE(comm->neighbors, NULL);
            *link = comm->next;
            comm->next = spare;
            spare = comm;
        } else {
            comm->in_use = false;
            listed_at_sweep++;
            link = &comm->next;
        }
    }
}

void instr_communicator_retire(struct instr_communicator *comm)
{
    pthread_mutex_lock(&lock);
    comm->freed = true;
    if (!comm->lasting && ++retired_since_sweep >= SWEEP_INTERVAL + listed_at_sweep / 8)
        sweep();
    pthread_mutex_unlock(&lock);
}

void instr_communicator_set_name(struct instr_communicator *comm, const char *name)
{
    pthread_mutex_lock(&lock);
    snprintf(comm->name, sizeof comm->name, "%s", name);
    pthread_mutex_unlock(&lock);
}

/* MPI_Abort from a signal handler may have interrupted the lock's holder. */
static bool lock_soon(void)
{
    struct timespec limit;
    clock_gettime(CLOCK_REALTIME, &limit);
    limit.tv_sec += 1;
    return pthread_mutex_timedlock(&lock, &limit) == 0;
}

void instr_communicators_visit(void (*visit)(const struct instr_mpi_comm_details *details))
{
    if (!lock_soon())
        return;
    for (struct instr_communicator *comm = listed; comm; comm = comm->next) {
        const struct instr_mpi_neighbors *neighbors =
            __atomic_load_n(&comm->neighbors, __ATOMIC_ACQUIRE);
        if (comm->lasting || !comm->freed || comm->note)
            visit(&(struct instr_mpi_comm_details){
                .comm = &comm->info,
                .name = comm->name,
                .function = comm->function,
                .site = comm->site,
                .collectives = (int64_t)LOAD(comm->collectives),
                .lasting = comm->lasting,
                .freed = comm->freed,
                .neighbors = neighbors ? neighbors->ranks : NULL,
                .neighbor_count = neighbors ? neighbors->sources + neighbors->destinations : 0,
                .note = &comm->note});
    }
    pthread_mutex_unlock(&lock);
}

int instr_communicator_member(const instr_mpi_comm *info, int index)
{
    const struct instr_communicator *comm = (const struct instr_communicator *)info;
    return index < comm->peers.size ? member_at(&comm->peers, index)
                                    : member_at(&comm->local, index - comm->peers.size);
}
