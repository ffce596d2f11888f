/* Rank 1 has three times the work, and the ranks meet only in MPI_Finalize. */
#include "planted.h"

int main(int argc, char **argv)
{
    begin(&argc, &argv);

    for (int step = 0; step < 50; step++) {
        common_work(balanced ? 8 : rank == 1 ? 12 : 4);
    }
    return MPI_Finalize();
}
