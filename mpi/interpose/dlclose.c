/* Tells the unwinder when a library may go, so that it need not check each one at every sample.
 * dlopen is left alone: it searches the paths of whichever library calls it. */
#include <dlfcn.h>
#include <instr/layer.h>

INSTR_API int dlclose(void *handle)
{
    static int (*found)(void *);
    int (*next)(void *) = __atomic_load_n(&found, __ATOMIC_RELAXED);
    if (!next) {
        next = dlsym(RTLD_NEXT, "dlclose");
        __atomic_store_n(&found, next, __ATOMIC_RELAXED);
    }
    if (!next)
        return -1;
    instr_layer_unloading(true);
    int result = next(handle);
    instr_layer_unloading(false);
    return result;
}
