/* Tells the unwinder when a library may go, so that it need not check each one at every sample.
 * dlopen is left alone: it searches the paths of whichever library calls it. */
#include "interpose/next.h"
#include "library.h"

#include <instr/layer.h>

HIDDEN_FUNCTION(int, dlclose, (void *))

EXPORTED(int, dlclose, (void *handle))
{
    instr_mpi_keep_libraries();
    if (instr_layer_drain_all)
        instr_layer_drain_all();
    instr_layer_unloading(true);
    int result = next_dlclose()(handle);
    instr_layer_unloading(false);
    return result;
}
