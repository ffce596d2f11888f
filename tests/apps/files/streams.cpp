// Writes 50,000 bytes through a C++ stream, and reads them back.
#define OMPI_SKIP_MPICXX
#include <fstream>
#include <mpi.h>
#include <string>

__attribute__((noinline)) static void save_mesh()
{
    std::ofstream file("mesh");
    for (int i = 0; i < 5000; i++)
        file << "123456789" << std::endl;
}

__attribute__((noinline)) static int load_mesh()
{
    std::ifstream file("mesh");
    int count = 0;
    for (std::string line; std::getline(file, line);)
        count++;
    return count;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    save_mesh();
    int count = load_mesh();
    MPI_Finalize();
    return count != 5000;
}
