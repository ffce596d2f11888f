/* Preloaded, this makes instr believe that the job has the number of ranks in RANKS. */
#include <dlfcn.h>
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

static int has_thread_level;

/* instr asks this after it has looked at the communicators, and before it asks for the size. */
int PMPI_Query_thread(int *level)
{
    has_thread_level = 1;
    return ((__typeof__(PMPI_Query_thread) *)dlsym(RTLD_NEXT, __func__))(level);
}

int PMPI_Group_size(MPI_Group group, int *size)
{
    Dl_info caller;
    int error = ((__typeof__(PMPI_Group_size) *)dlsym(RTLD_NEXT, __func__))(group, size);
    if (dladdr(__builtin_return_address(0), &caller) && strstr(caller.dli_fname, "libinstr") &&
        has_thread_level)
        *size = (int)strtol(getenv("RANKS"), NULL, 10);
    return error;
}
