/* Each step makes a window and frees it. The twin keeps one. */
#include "planted.h"

int main(int argc, char **argv)
{
    begin(&argc, &argv);
    MPI_Win window;
    void *base;
    for (int step = 0; step < 1000; step++) {
        if (!balanced || step == 0)
            MPI_Win_allocate(1 << 16, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &window);
        common_work(0.25);
        if (!balanced || step == 999)
            MPI_Win_free(&window);
    }
    return MPI_Finalize();
}
