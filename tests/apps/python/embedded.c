/* Runs Python from C. */
#include <Python.h>
#include <mpi.h>

__attribute__((noinline)) static int run_script(void)
{
    return PyRun_SimpleString("def inner():\n"
                              "    for _ in range(20000000): pass\n"
                              "inner()\n") != 0;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    Py_Initialize();
    int failed = run_script();
    return failed | Py_FinalizeEx() | MPI_Finalize();
}
