/* A late sender, every other one of whose messages comes from a helper thread. */
#include "planted.h"

#include <pthread.h>

static void *send_value(void *value)
{
    MPI_Send(value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
    return NULL;
}

int main(int argc, char **argv)
{
    int provided, value = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int step = 0; step < 30; step++) {
        step_with_late_rank(1, extra_work, 8);
        pthread_t helper;
        if (rank == 0)
            MPI_Recv(&value, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        else if (step % 2 && pthread_create(&helper, NULL, send_value, &value) == 0)
            pthread_join(helper, NULL);
        else
            send_value(&value);
    }
    return MPI_Finalize();
}
