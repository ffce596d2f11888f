/* Tests for functions that only some MPIs have, by a weak reference and by dlsym. */
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>

#define SHOW(name)                                                                                 \
    extern int weak_##name(void) __asm__(#name) __attribute__((weak));                             \
    printf(#name " %d %d\n", weak_##name != NULL, dlsym(RTLD_DEFAULT, #name) != NULL)

int MPI_Own_helper(void)
{
    return 0;
}

static void show_all(void)
{
    SHOW(MPI_Send);
    SHOW(MPI_Send_c);
    SHOW(MPI_Session_init);
    SHOW(MPIX_Bcast_init);
}

int main(void)
{
    show_all();
    MPI_Init(NULL, NULL);
    show_all();
    printf("own helper: %s\n", dlsym(RTLD_DEFAULT, "MPI_Own_helper") ? "found" : "hidden");
    return MPI_Finalize();
}
