/* Rank 0 waits for rank 1 in each way that is not measured, and prints how long two of them took.
 */
#include "planted.h"

#include <unistd.h>

static void hold_back_rank_1(void)
{
    if (rank == 1)
        usleep(60000);
}

static void expose_window(void)
{
    static int exposed;
    MPI_Win window;
    MPI_Group world, other;
    MPI_Win_create(&exposed, sizeof exposed, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_excl(world, 1, &rank, &other);
    hold_back_rank_1();
    if (rank == 0) {
        MPI_Win_post(other, 0, window);
        TIMED(MPI_Win_wait(window));
    } else {
        MPI_Win_start(other, 0, window);
        MPI_Win_complete(window);
    }
    MPI_Win_free(&window);
}

int main(int argc, char **argv)
{
    begin(&argc, &argv);
    MPI_Barrier(MPI_COMM_WORLD);

    MPI_Request request;
    hold_back_rank_1();
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    TIMED(MPI_Wait(&request, MPI_STATUS_IGNORE));

    hold_back_rank_1();
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    for (int done = 0; !done;)
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);

    expose_window();

    MPI_File file;
    MPI_File_open(MPI_COMM_WORLD, "data", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    hold_back_rank_1();
    MPI_File_write_at_all(file, rank * (int)sizeof rank, &rank, 1, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);

    if (rank == 0)
        printf("%f\n", left[0] - entered[0] + left[1] - entered[1]);
    return MPI_Finalize();
}
