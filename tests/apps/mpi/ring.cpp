// As ring.c, with MPI started and ended by a static object.
#include <iostream>
#include <mpi.h>
#include <vector>

struct World {
    int rank, ranks;
    World()
    {
        MPI_Init(nullptr, nullptr);
        MPI_Comm_rank(MPI_COMM_WORLD, &rank);
        MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    }
    ~World()
    {
        MPI_Finalize();
    }
} world;

int main()
{
    std::vector<int> out(3), in(3);
    for (int i = 0; i < 10; i++)
        MPI_Sendrecv(out.data(), 3, MPI_INT, (world.rank + 1) % world.ranks, 0, in.data(), 3,
                     MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    int sum;
    MPI_Allreduce(&world.ranks, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    if (world.rank == 0)
        std::cout << "sum " << sum << std::endl;
}
