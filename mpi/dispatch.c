#include "dispatch.h"

#include "absent.h"
#include "generated.h"
#include "library.h"
#include "modules.h"
#include "util/assembly.h"

#include <dlfcn.h>
#include <errno.h>
#include <instr/layer.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

enum instr_mpi_phase instr_mpi_phase;

/* Each marker is a function that the family's mpi.h names, so every library of it has one. */
static const struct {
    const char *name, *marker, *launch_variable;
} families[] = {
    [ABI_UNKNOWN] = {"an unknown MPI"},
    [ABI_OPEN_MPI] = {"Open MPI", "OMPI_C_MPI_COMM_NULL_COPY_FN", "OMPI_COMM_WORLD_RANK"},
    [ABI_MPICH] = {"MPICH", "MPIR_Dup_fn", "PMI_RANK"},
    [ABI_STANDARD] = {"the MPI standard ABI", "PMPI_Abi_get_version"},
};

const char *instr_mpi_abi_name(enum instr_mpi_abi abi)
{
    return families[abi].name;
}

struct loaded {
    enum instr_mpi_abi abi;
    void *marker;
};

static bool find_marker(const struct instr_module *module, void *pointer)
{
    struct loaded *loaded = pointer;
    for (loaded->abi = ABI_STANDARD; loaded->abi; loaded->abi--)
        if ((loaded->marker = instr_module_symbol(module, families[loaded->abi].marker))) {
            /* An MPI 5 with an ABI of its own has the function too, and answers -1. */
            int major = 0, minor = 0;
            if (loaded->abi == ABI_STANDARD)
                ((int (*)(int *, int *))loaded->marker)(&major, &minor);
            if (loaded->abi != ABI_STANDARD || major == 1)
                return true;
        }
    return false;
}

enum instr_mpi_abi instr_mpi_loaded_abi(const void **marker)
{
    struct loaded loaded = {0};
    instr_modules_visit(find_marker, &loaded);
    if (marker)
        *marker = loaded.marker;
    return loaded.abi;
}

/* Without a layer of its own, a program gets the first, which passes calls on and says why. If the
 * linker has dropped MPI, only the launcher tells which it was. */
static const struct instr_mpi_layer *choose_layer(enum instr_mpi_abi abi)
{
    for (const struct instr_mpi_layer *const *layer = instr_mpi_layers; *layer; layer++) {
        const char *variable = families[(*layer)->abi].launch_variable;
        if (abi ? (*layer)->abi == abi : variable && getenv(variable))
            return *layer;
    }
    return instr_mpi_layers[0];
}

static const struct instr_mpi_layer *chosen;

static void adapt_to_mpi(void)
{
    enum instr_mpi_abi abi = instr_mpi_loaded_abi(NULL);
    chosen = choose_layer(abi);
    if (abi)
        instr_mpi_withdraw_absent_functions();
}

static const struct instr_mpi_layer *layer_in_use(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, adapt_to_mpi);
    return chosen;
}

/* A program may ask whether its MPI has sessions before its first call. Only an MPI that is loaded
 * later has to wait for that call. */
static __attribute__((constructor)) void adapt_to_linked_mpi(void)
{
    int saved_errno = errno;
    if (instr_mpi_loaded_abi(NULL))
        layer_in_use();
    errno = saved_errno;
}

static void *bind_to(int stub, void *next)
{
    __atomic_store_n(&instr_mpi_next[stub], next, __ATOMIC_RELEASE);
    void *target = layer_in_use()->wrapper(stub) ?: next;
    __atomic_store_n(&instr_mpi_targets[stub], target, __ATOMIC_RELEASE);
    return target;
}

FOR_ASSEMBLY void *instr_mpi_bind(int stub)
{
    int saved_errno = errno;
    const char *name = instr_mpi_stub_names[stub];
    void *next = instr_mpi_hidden_symbol(name);
    /* The linker drops a library from a program when the stubs define all that it uses of it. */
    for (const char *const *path = layer_in_use()->libraries; *path && !next; path++)
        if (dlopen(*path, RTLD_LAZY | RTLD_GLOBAL))
            next = instr_mpi_hidden_symbol(name);
    if (!next) {
        /* The program would not have started without instr, and ends as the loader would end it. */
        instr_layer_log(INSTR_LOG_WARNING,
                        "no shared library defines %s; link the program with a shared MPI library",
                        name);
        _exit(127);
    }
    void *target = bind_to(stub, next);
    errno = saved_errno;
    return target;
}

static void bind_if_loaded(int stub, void *next, void *unused)
{
    (void)unused;
    if (next && !__atomic_load_n(&instr_mpi_targets[stub], __ATOMIC_RELAXED))
        bind_to(stub, next);
}

void instr_mpi_bind_loaded(bool with_fortran)
{
    instr_mpi_visit_hidden(with_fortran ? instr_mpi_stub_count : instr_mpi_function_count - 1,
                           bind_if_loaded, NULL);
}
