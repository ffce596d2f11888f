#include "types.h"

enum { FREED_BITS = 8, UNKNOWN = -1 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* The latest type with each hash that was freed. */
static struct freed_type {
    instr_word raw;
    int64_t size;
    uint64_t epoch, displaced_epoch; /* at which it was freed, and the one that it displaced */
} freed[1 << FREED_BITS];

static instr_word c_handle(instr_word raw, bool is_fortran)
{
    return is_fortran ? instr_mpi_f2c(HANDLE_TYPE, (int)raw) : raw;
}

static int64_t ask_size(instr_word type)
{
    MPI_Count size;
    if (!type || (MPI_Datatype)type == MPI_DATATYPE_NULL ||
        instr_pmpi.Type_size_x((MPI_Datatype)type, &size) != MPI_SUCCESS || size < 0)
        return UNKNOWN;
    return size;
}

static void note_freed(instr_word raw, int64_t size, uint64_t epoch)
{
    struct freed_type *entry = &freed[hash_bits(raw, FREED_BITS)];
    *entry = (struct freed_type){raw, size, epoch,
                                 entry->raw == raw ? entry->displaced_epoch : entry->epoch};
}

void instr_mpi_type_will_be_freed(instr_word raw, bool is_fortran)
{
    if (!LOAD(instr_mpi_concurrent)) {
        forget_cached_handles();
        return;
    }
    instr_word type = c_handle(raw, is_fortran);
    int64_t size = ask_size(type);
    pthread_mutex_lock(&lock);
    uint64_t epoch = forget_cached_handles();
    note_freed(type, size, epoch);
    note_freed(raw, size, epoch);
    pthread_mutex_unlock(&lock);
}

/* While the lock is held, a type that is not noted cannot be freed. */
static int64_t size_beside_other_threads(instr_word raw, bool is_fortran, uint64_t call_began)
{
    const struct freed_type *entry = &freed[hash_bits(raw, FREED_BITS)];
    pthread_mutex_lock(&lock);
    int64_t size = entry->raw == raw && entry->epoch >= call_began ? entry->size
                   : entry->displaced_epoch >= call_began          ? UNKNOWN
                                                          : ask_size(c_handle(raw, is_fortran));
    pthread_mutex_unlock(&lock);
    return size;
}

int64_t instr_mpi_learn_type(struct instr_mpi_thread *state, instr_word raw, bool is_fortran)
{
    static bool warned;
    int64_t size = LOAD(instr_mpi_concurrent)
                       ? size_beside_other_threads(raw, is_fortran, state->epoch)
                       : ask_size(c_handle(raw, is_fortran));
    if (size != UNKNOWN) {
        *cached_type(state, raw) =
            (struct instr_mpi_cached_type){cache_key(HANDLE_TYPE, raw), size};
        return size;
    }
    if (!__atomic_exchange_n(&warned, true, __ATOMIC_RELAXED))
        instr_layer_log(INSTR_LOG_WARNING,
                        "the size of a datatype was not known, so byte counts are too low; free "
                        "fewer datatypes while other threads are inside MPI calls");
    return 0;
}
