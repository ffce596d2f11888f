#include "objects.h"

#include "world.h"

enum { WORLD_ID = 1, ID_BITS = 52 }; /* JSON readers hold ids exactly */

static int64_t id_from(uint64_t hash)
{
    return (int64_t)(hash >> (64 - ID_BITS)) + WORLD_ID + 1;
}

/* The two sides of an intercommunicator see its groups in opposite order. */
static uint64_t hash_of_members(const struct instr_communicator *comm)
{
    return instr_mpi_members_hash(&comm->peers) + instr_mpi_members_hash(&comm->local);
}

/* How often this process has seen `hash` before; always 0 once there are too many to tell apart. */
static uint64_t count_occurrence(uint64_t hash)
{
    enum { BITS = 12, WINDOW = 32 };
    static struct {
        uint64_t hash, count;
    } seen[1 << BITS];
    for (size_t step = 0; step < WINDOW; step++) {
        size_t at = hash_bits(hash, BITS) ^ step;
        uint64_t found = 0;
        if (__atomic_compare_exchange_n(&seen[at].hash, &found, hash, false, __ATOMIC_RELAXED,
                                        __ATOMIC_RELAXED) ||
            found == hash)
            return __atomic_fetch_add(&seen[at].count, 1, __ATOMIC_RELAXED);
    }
    return 0;
}

/* For one that all of a parent's members make together: they agree on that call's number. */
static int64_t id_from_parent(const struct instr_communicator *draft, const invocation *call)
{
    uint64_t origin = instr_mpi_mix(call->comm->info.id, call->collective);
    return id_from(instr_mpi_mix(origin, hash_of_members(draft)));
}

/* For any other: its members agree on how many like it they have made. */
static int64_t id_from_members(const struct instr_communicator *draft, uint64_t origin)
{
    uint64_t hash = instr_mpi_mix(origin, hash_of_members(draft));
    return id_from(instr_mpi_mix(hash, count_occurrence(hash)));
}

static bool ask_group(struct instr_mpi_members *members, int (*get)(MPI_Comm, MPI_Group *),
                      MPI_Comm comm, MPI_Group world)
{
    MPI_Group group;
    if (get(comm, &group) != MPI_SUCCESS)
        return false;
    bool known = instr_mpi_members_of(members, group, world);
    instr_pmpi.Group_free(&group);
    return known;
}

static bool ask_members(struct instr_communicator *draft, MPI_Comm comm)
{
    MPI_Group world;
    if (!instr_mpi_world_group(&world))
        return false;
    int inter = 0;
    instr_pmpi.Comm_test_inter(comm, &inter);
    instr_pmpi.Comm_rank(comm, &draft->info.rank);
    bool known =
        ask_group(inter ? &draft->local : &draft->peers, instr_pmpi.Comm_group, comm, world);
    if (known && inter)
        known = ask_group(&draft->peers, instr_pmpi.Comm_remote_group, comm, world);
    instr_pmpi.Group_free(&world);
    return known;
}

static bool copy_members(struct instr_communicator *draft, const struct instr_communicator *parent)
{
    draft->info.rank = parent->info.rank;
    return instr_mpi_members_copy(&draft->peers, &parent->peers) &&
           instr_mpi_members_copy(&draft->local, &parent->local);
}

/* Registers a draft under a handle, if its members are known. */
static struct instr_communicator *enter(struct instr_communicator *draft, bool known,
                                        enum instr_mpi_handle_kind kind, instr_word handle)
{
    struct instr_communicator *comm = known ? instr_communicator_register(draft) : NULL;
    if (!comm) {
        instr_mpi_members_clear(&draft->peers);
        instr_mpi_members_clear(&draft->local);
        instr_mpi_note_untracked(1);
        return NULL;
    }
    struct instr_mpi_slot *slot = slot_insert(handle_key(kind, handle));
    if (!slot) {
        instr_communicator_retire(comm);
        return NULL;
    }
    STORE(slot->comm, comm);
    STORE(slot->flags, 0);
    slot_publish(slot, handle_key(kind, handle));
    return comm;
}

static instr_word word_of(MPI_Comm comm)
{
    return handle_is_pointer(HANDLE_COMM) ? (instr_word)comm : (uint32_t)(instr_word)comm;
}

static void take_name(struct instr_communicator *comm, instr_word handle)
{
    char name[MPI_MAX_OBJECT_NAME];
    int length;
    if (comm && instr_pmpi.Comm_get_name((MPI_Comm)handle, name, &length) == MPI_SUCCESS)
        instr_communicator_set_name(comm, name);
}

static struct instr_communicator *adopt(instr_word handle)
{
    struct instr_communicator draft = {0};
    bool known = ask_members(&draft, (MPI_Comm)handle);
    draft.info.id = id_from_members(&draft, 0);
    struct instr_communicator *comm = enter(&draft, known, HANDLE_COMM, handle);
    take_name(comm, handle);
    return comm;
}

void instr_mpi_objects_start(void)
{
    struct instr_communicator draft = {.info.id = WORLD_ID, .peers.stride = 1};
    instr_pmpi.Comm_rank(MPI_COMM_WORLD, &draft.info.rank);
    instr_pmpi.Comm_size(MPI_COMM_WORLD, &draft.peers.size);
    take_name(enter(&draft, true, HANDLE_COMM, word_of(MPI_COMM_WORLD)), word_of(MPI_COMM_WORLD));
}

static struct instr_communicator *find(enum instr_mpi_handle_kind kind, instr_word handle)
{
    const struct instr_mpi_slot *slot = instr_mpi_slot_find(handle_key(kind, handle));
    return slot ? LOAD(slot->comm) : NULL;
}

struct instr_communicator *instr_mpi_object_find(const invocation *call)
{
    enum instr_mpi_handle_kind kind = call->entry->object;
    instr_word raw = raw_handle(call, ROLE_OBJECT, kind);
    struct instr_mpi_cached_object *cached = cached_object(call->state, raw);
    if (cached->key == cache_key(kind, raw))
        return cached->comm;
    struct instr_communicator *comm = find(kind, to_c(call, kind, raw));
    if (comm)
        *cached = (struct instr_mpi_cached_object){cache_key(kind, raw), comm};
    return comm;
}

struct instr_communicator *instr_mpi_object_adopt(const invocation *call)
{
    static pthread_mutex_t one_at_a_time = PTHREAD_MUTEX_INITIALIZER;
    if (call->entry->object != HANDLE_COMM)
        return NULL;
    instr_word handle = handle_argument(call, ROLE_OBJECT, HANDLE_COMM);
    pthread_mutex_lock(&one_at_a_time);
    struct instr_communicator *comm = find(HANDLE_COMM, handle);
    if (!comm)
        comm = adopt(handle);
    pthread_mutex_unlock(&one_at_a_time);
    return comm;
}

/* Threads may call MPI_Comm_create_group at once, with different parents or tags. */
static uint64_t origin_of_assembly(const invocation *call)
{
    if (!has(call, ROLE_TAG) || !call->comm)
        return 1;
    return instr_mpi_mix(call->comm->info.id, int_argument(call, ROLE_TAG));
}

struct instr_communicator *instr_mpi_object_made(const invocation *call)
{
    enum instr_mpi_handle_kind kind = call->entry->made;
    enum instr_mpi_family family = call->entry->family;
    instr_word handle = handle_at(call, ROLE_MADE, kind, 0);
    if ((kind == HANDLE_COMM && handle == word_of(MPI_COMM_NULL)) ||
        (family != FAMILY_ASSEMBLE && !call->comm))
        return NULL;
    struct instr_communicator draft = {.function = call->entry->function, .site = call->site};
    /* The result of MPI_Comm_idup must not be asked anything yet. */
    bool known = family == FAMILY_DUPLICATE ? copy_members(&draft, call->comm)
                                            : ask_members(&draft, (MPI_Comm)handle);
    if (known)
        draft.info.id = family == FAMILY_ASSEMBLE
                            ? id_from_members(&draft, origin_of_assembly(call))
                            : id_from_parent(&draft, call);
    return enter(&draft, known, kind, handle);
}

void instr_mpi_object_renamed(const invocation *call)
{
    take_name(call->comm, handle_argument(call, ROLE_OBJECT, HANDLE_COMM));
}

struct instr_mpi_slot *instr_mpi_object_before_free(const invocation *call)
{
    if (!pointer_argument(call, ROLE_FREED))
        return NULL;
    forget_cached_handles();
    enum instr_mpi_handle_kind kind = call->entry->object;
    return slot_claim(handle_key(kind, handle_at(call, ROLE_FREED, kind, 0)), ANY_GENERATION);
}

void instr_mpi_object_after_free(const invocation *call, int error)
{
    if (!call->held)
        return;
    if (error != MPI_SUCCESS) {
        slot_restore(call->held);
        return;
    }
    slot_release(call->held);
    instr_communicator_retire(call->comm);
}
