// Writes numbers as text: to a file, or with an argument only to a string.
#define OMPI_SKIP_MPICXX
#include <fstream>
#include <mpi.h>
#include <sstream>

__attribute__((noinline)) static void dump(std::ostream &stream)
{
    for (int i = 0; i < 1500000; i++)
        stream << i / 7.0 << '\n';
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    std::ofstream file("numbers.txt");
    std::ostringstream text;
    dump(argc == 1 ? static_cast<std::ostream &>(file) : text);
    return MPI_Finalize();
}
