#include "other_tools.h"

#include "generated.h"
#include "launcher.h"
#include "library.h"
#include "lifecycle.h"

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#define CURE "put libinstr-mpi.so first in LD_PRELOAD or on the link line, and both see every call"

/* The file in which the program finds a function, if that is not the layer. */
static const char *file_in_front(const char *function)
{
    void *address = dlsym(RTLD_DEFAULT, function);
    /* Linked statically, the layer exports only some of its names. */
    if (!address || instr_mpi_is_own(address) || address == dlsym(RTLD_NEXT, function))
        return NULL;
    /* A program that takes a function's address has a stub for it, which hides nothing. */
    Dl_info info;
    const ElfW(Sym) *symbol = NULL;
    if (dladdr1(address, &info, (void **)&symbol, RTLD_DL_SYMENT) && symbol &&
        symbol->st_shndx == SHN_UNDEF)
        return NULL;
    return instr_mpi_file_of(address);
}

void instr_mpi_warn_of_hidden_wrappers(void)
{
    const char *file = NULL, *example = NULL;
    int hidden = 0;
    for (int i = 1; i < instr_mpi_function_count; i++) {
        const char *found = file_in_front(instr_mpi_function_names[i]);
        if (found && hidden++ == 0) {
            file = found;
            example = instr_mpi_function_names[i];
        }
    }
    dlerror();
    if (hidden)
        instr_layer_log(INSTR_LOG_WARNING,
                        "calls are missing: %s comes before instr and hides %d MPI function%s "
                        "from it, such as %s; " CURE,
                        file, hidden, hidden == 1 ? "" : "s", example);
}

static bool mpi_was_started(void)
{
    int (*initialized)(int *) = (int (*)(int *))dlsym(RTLD_DEFAULT, "PMPI_Initialized");
    int flag = 0;
    return initialized && initialized(&flag) == MPI_SUCCESS && flag;
}

static pid_t loading_process;

__attribute__((constructor)) static void note_process(void)
{
    loading_process = getpid();
}

/* If MPI_Init itself was hidden, the end of the process is the only chance to say so. */
__attribute__((destructor)) static void warn_of_hidden_start(void)
{
    if (LOAD(instr_mpi_phase) != PHASE_BEFORE || getpid() != loading_process ||
        !instr_mpi_launcher_says_first() || !mpi_was_started())
        return;
    const char *file = file_in_front("MPI_Init");
    if (!file)
        file = file_in_front("MPI_Init_thread");
    if (file)
        instr_layer_log(INSTR_LOG_WARNING,
                        "%s measured nothing: %s comes before it and hides MPI_Init from it; " CURE,
                        instr_mpi_file_of(instr_mpi_next), file);
    else
        instr_layer_log(INSTR_LOG_WARNING,
                        "nothing was measured: the program started MPI without a call that instr "
                        "wraps, such as by PMPI_Init; docs/mpi.md lists what instr sees");
}
