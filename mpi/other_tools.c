#include "other_tools.h"

#include "dispatch.h"
#include "generated.h"
#include "launcher.h"
#include "library.h"
#include "modules.h"

#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define CURE "put libinstr-mpi.so first in LD_PRELOAD or on the link line, and both see every call"

struct front {
    const char *function;
    void *address;
};

static bool search_in_front(const struct instr_module *module, void *pointer)
{
    struct front *front = pointer;
    return instr_module_is_own(module) ||
           (front->address = instr_module_symbol(module, front->function));
}

/* The file in which the program finds a function, if that is not the layer. */
static const char *file_in_front(const char *function)
{
    struct front front = {function};
    instr_modules_visit(search_in_front, &front);
    return front.address ? instr_mpi_file_of(front.address) : NULL;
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
    if (hidden)
        instr_layer_log(INSTR_LOG_WARNING,
                        "calls are missing: %s comes before instr and hides %d MPI function%s "
                        "from it, such as %s; " CURE,
                        file, hidden, hidden == 1 ? "" : "s", example);
}

static bool mpi_was_started(void)
{
    int (*initialized)(int *) = (int (*)(int *))instr_mpi_symbol("PMPI_Initialized");
    int flag = 0;
    return initialized && initialized(&flag) == 0 && flag;
}

static pid_t loading_process;
static bool was_run_by_hand;

__attribute__((constructor)) static void note_process(void)
{
    const char *run = getenv(INSTR_RUN_MARK);
    loading_process = getpid();
    was_run_by_hand = run && strtol(run, NULL, 10) == loading_process;
}

/* As a script has, whose child may be the MPI program. */
static bool has_had_children(void)
{
    struct rusage usage;
    siginfo_t child;
    return getrusage(RUSAGE_CHILDREN, &usage) != 0 || usage.ru_maxrss > 0 ||
           waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) == 0;
}

/* A site may preload instr into everything, but whoever types `instr run` expects results. */
static void warn_of_no_start(void)
{
    if (was_run_by_hand && !has_had_children() && instr_layer_has_started &&
        !instr_layer_has_started())
        instr_layer_log(INSTR_LOG_WARNING,
                        "nothing was measured: the program did not start MPI, or has it linked in "
                        "statically; in that case link it with a shared MPI library");
}

/* If MPI_Init was not seen, the end of the process is the only chance to say so. */
__attribute__((destructor)) static void warn_of_hidden_start(void)
{
    if (__atomic_load_n(&instr_mpi_phase, __ATOMIC_RELAXED) != PHASE_BEFORE ||
        getpid() != loading_process || !instr_mpi_launcher_says_first())
        return;
    if (!mpi_was_started())
        return warn_of_no_start();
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
                        "wraps, such as by PMPI_Init; docs/reference/mpi.md lists what instr sees");
}
