/* Stands in for an MPI whose one performance variable is a pair of 32-bit counters. They rise by
 * 10,000,000,000 and 100. Link it with -rdynamic. */
#include <mpi.h>
#include <string.h>

static unsigned counters[2] = {4000000000u, 4294967290u};

int PMPI_T_pvar_get_num(int *count)
{
    *count = 1;
    return MPI_SUCCESS;
}

int PMPI_T_pvar_get_info(int index, char *name, int *name_size, int *verbosity, int *class,
                         MPI_Datatype *type, MPI_T_enum *values, char *text, int *text_size,
                         int *bind, int *read_only, int *continuous, int *atomic)
{
    strcpy(name, "narrow");
    *class = MPI_T_PVAR_CLASS_COUNTER;
    *type = MPI_UNSIGNED;
    *bind = MPI_T_BIND_NO_OBJECT;
    *continuous = 1;
    return MPI_SUCCESS;
}

int PMPI_T_pvar_handle_alloc(MPI_T_pvar_session session, int index, void *object,
                             MPI_T_pvar_handle *handle, int *count)
{
    *count = 2;
    return MPI_SUCCESS;
}

int PMPI_T_pvar_read(MPI_T_pvar_session session, MPI_T_pvar_handle handle, void *values)
{
    memcpy(values, counters, sizeof counters);
    return MPI_SUCCESS;
}

int main(void)
{
    MPI_Init(NULL, NULL);
    for (int i = 0; i < 10; i++) {
        counters[0] += 1000000000;
        counters[1] += 10;
        MPI_Pcontrol(0); /* which takes a reading */
        MPI_Pcontrol(1);
    }
    return MPI_Finalize();
}
