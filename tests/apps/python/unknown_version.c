/* Has the symbols of a Python from the future, whose memory must not be looked at. */
#include "planted/planted.h"

char PyCode_Type[1];

const char *Py_GetVersion(void)
{
    return "3.99.0 (main)";
}

int Py_IsInitialized(void)
{
    abort();
}

void *PyGILState_GetThisThreadState(void)
{
    abort();
}

__attribute__((noinline)) void
_PyEval_EvalFrameDefault(void) // NOLINT(bugprone-reserved-identifier)
{
    common_work(100);
}

int main(int argc, char **argv)
{
    begin(&argc, &argv);
    _PyEval_EvalFrameDefault();
    return MPI_Finalize();
}
