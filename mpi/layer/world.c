#include "world.h"

#include "library.h"

/* Any one open session shows the world, so a few are enough to remember. */
enum { REMEMBERED = 64 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static instr_word remembered[REMEMBERED];
static int remembered_count, open_count;

void instr_mpi_world_join(instr_word session)
{
    pthread_mutex_lock(&lock);
    open_count++;
    if (remembered_count < REMEMBERED)
        remembered[remembered_count++] = session;
    pthread_mutex_unlock(&lock);
}

bool instr_mpi_world_leave(instr_word session)
{
    pthread_mutex_lock(&lock);
    int at = 0;
    while (at < remembered_count && remembered[at] != session)
        at++;
    bool was_open = at < remembered_count || open_count > remembered_count;
    if (at < remembered_count)
        remembered[at] = remembered[--remembered_count];
    bool last = was_open && --open_count == 0;
    pthread_mutex_unlock(&lock);
    return last;
}

static bool group_of(instr_word session, MPI_Group *group)
{
    if (session == WORLD_MODEL)
        return instr_pmpi.Comm_group(MPI_COMM_WORLD, group) == MPI_SUCCESS;
#ifdef MPI_SESSION_NULL
    __typeof__(PMPI_Group_from_session_pset) *from_pset =
        (__typeof__(from_pset))instr_mpi_symbol("PMPI_Group_from_session_pset");
    return from_pset && from_pset((MPI_Session)session, "mpi://WORLD", group) == MPI_SUCCESS;
#else
    return false;
#endif
}

bool instr_mpi_world_group(MPI_Group *group)
{
    pthread_mutex_lock(&lock);
    bool found = remembered_count > 0 && group_of(remembered[0], group);
    pthread_mutex_unlock(&lock);
    return found;
}
