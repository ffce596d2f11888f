/* The thin end of the mpit plugin. MPI_T is never finalised: only the thread that started MPI could
 * do it safely, and the process's end frees it all. */
#include "mpit.h"

#include "library.h"

#include <stdlib.h>

#define CALL(name) ((__typeof__(PMPI_##name) *)instr_mpi_symbol("PMPI_" #name))

enum element { UNSIGNED_32, SIGNED_32, INTEGER_64, DOUBLE };

struct instr_mpit_handle {
    MPI_T_pvar_handle handle;
    enum element element;
    double scale;
    bool wraps;
    int64_t total; /* if it wraps: the latest sum, carried on beyond 32 bits */
    int count;
    uint64_t values[];
};

struct description {
    int class, bind, continuous;
    MPI_Datatype type;
};

static MPI_T_pvar_session session;
static __typeof__(PMPI_T_pvar_read) *read_values;

/* Open MPI makes the level that MPI_T asks for the application's too, so it must be the same. */
static int begin(void)
{
    int initialized = 0, level, provided, count;
    read_values = CALL(T_pvar_read);
    if (!read_values || CALL(Initialized)(&initialized) != MPI_SUCCESS || !initialized ||
        instr_pmpi.Query_thread(&level) != MPI_SUCCESS ||
        CALL(T_init_thread)(level, &provided) != MPI_SUCCESS ||
        CALL(T_pvar_session_create)(&session) != MPI_SUCCESS ||
        CALL(T_pvar_get_num)(&count) != MPI_SUCCESS)
        return -1;
    return count;
}

static bool look_up(int index, struct instr_mpit_variable *variable, struct description *about)
{
    int name_size = sizeof variable->name, text_size = 0, verbosity, read_only, atomic;
    MPI_T_enum values;
    if (CALL(T_pvar_get_info)(index, variable->name, &name_size, &verbosity, &about->class,
                              &about->type, &values, NULL, &text_size, &about->bind, &read_only,
                              &about->continuous, &atomic) != MPI_SUCCESS)
        return false;
    variable->accumulates = about->class == MPI_T_PVAR_CLASS_COUNTER ||
                            about->class == MPI_T_PVAR_CLASS_AGGREGATE ||
                            about->class == MPI_T_PVAR_CLASS_TIMER;
    return true;
}

static bool describe(int index, struct instr_mpit_variable *variable)
{
    struct description about;
    return look_up(index, variable, &about);
}

/* Open MPI also lists the variables of components that it does not use, and crashes when those are
 * read. The selected component's descriptor starts with its version and names. */
static bool is_in_use(const char *name)
{
    enum { NAMES_END = 148 };
    const void *selected = instr_mpi_symbol("mca_pml_base_selected_component");
    if (strncmp(name, "pml_ob1_", strlen("pml_ob1_")) == 0)
        return selected && memmem(selected, NAMES_END, "ob1", sizeof "ob1");
    return strncmp(name, "mtl_", strlen("mtl_")) != 0;
}

static bool find_element(MPI_Datatype type, enum element *element)
{
    char name[MPI_MAX_OBJECT_NAME];
    int length;
    MPI_Count size;
    if (CALL(Type_get_name)(type, name, &length) != MPI_SUCCESS ||
        instr_pmpi.Type_size_x(type, &size) != MPI_SUCCESS)
        return false;
    *element = strcmp(name, "MPI_DOUBLE") == 0 ? DOUBLE
               : size == 8                     ? INTEGER_64
               : strstr(name, "MPI_U")         ? UNSIGNED_32
                                               : SIGNED_32;
    return size == 4 || size == 8;
}

static struct instr_mpit_handle *open_variable(int index)
{
    struct instr_mpit_variable variable;
    struct description about;
    struct instr_mpit_handle found = {0};
    MPI_Comm world = MPI_COMM_WORLD;
    if (!look_up(index, &variable, &about) || !is_in_use(variable.name) ||
        !find_element(about.type, &found.element) ||
        (about.bind != MPI_T_BIND_NO_OBJECT && about.bind != MPI_T_BIND_MPI_COMM) ||
        CALL(T_pvar_handle_alloc)(session, index, about.bind == MPI_T_BIND_MPI_COMM ? &world : NULL,
                                  &found.handle, &found.count) != MPI_SUCCESS ||
        (!about.continuous && CALL(T_pvar_start)(session, found.handle) != MPI_SUCCESS))
        return NULL;
    found.scale = about.class == MPI_T_PVAR_CLASS_TIMER ? 1e9 : 1;
    found.wraps = variable.accumulates && found.element == UNSIGNED_32;
    struct instr_mpit_handle *handle = calloc(1, sizeof found + found.count * sizeof(uint64_t));
    if (handle)
        *handle = found;
    return handle;
}

static int64_t element_at(const struct instr_mpit_handle *handle, int i)
{
    union {
        uint32_t unsigned_32;
        int32_t signed_32;
        int64_t integer_64;
        double real;
    } value;
    size_t size = handle->element <= SIGNED_32 ? 4 : 8;
    memcpy(&value, (const char *)handle->values + i * size, size);
    switch (handle->element) {
    case UNSIGNED_32:
        return value.unsigned_32;
    case SIGNED_32:
        return value.signed_32;
    case INTEGER_64:
        return value.integer_64;
    default:
        return (int64_t)(value.real * handle->scale);
    }
}

static int64_t read_variable(struct instr_mpit_handle *handle)
{
    if (read_values(session, handle->handle, handle->values) != MPI_SUCCESS)
        return INSTR_NOT_MEASURED;
    int64_t sum = 0;
    for (int i = 0; i < handle->count; i++)
        sum += element_at(handle, i);
    return handle->wraps ? handle->total += (uint32_t)(sum - handle->total) : sum;
}

const struct instr_mpit_service instr_mpit_service = {begin, describe, open_variable,
                                                      read_variable};
