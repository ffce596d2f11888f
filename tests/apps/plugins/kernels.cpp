/* Named Kokkos kernels inside a region. With an argument, Kokkos starts before MPI. */
#include <Kokkos_Core.hpp>
#include <cstdio>
#include <mpi.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    if (argc > 1)
        Kokkos::initialize();
    MPI_Init(&argc, &argv);
    if (!Kokkos::is_initialized())
        Kokkos::initialize();
    Kokkos::Profiling::pushRegion("solve");
    for (int i = 0; i < 4; i++)
        Kokkos::parallel_for("nap", 5, [](int) { usleep(2000); });
    int sum = 0;
    Kokkos::parallel_reduce(
        "add", 10, [](int i, int &part) { part += i; }, sum);
    Kokkos::Profiling::popRegion();
    std::printf("%d\n", sum);
    Kokkos::finalize();
    return MPI_Finalize();
}
