#include "symbols/runtimes.h"

#include "store/strings.h"

bool library_is_mpi(const char *name)
{
    return string_starts_with_any(name, (const char *const[]){"libmpi", NULL});
}

bool library_is_libc(const char *name)
{
    return string_starts_with_any(
        name, (const char *const[]){"libc.", "libc-", "libm.", "libm-", "libpthread", "ld-", NULL});
}

bool library_is_openmp(const char *name)
{
    return string_starts_with_any(
        name, (const char *const[]){"libgomp", "libomp.", "libomp-", "libiomp", NULL});
}

bool library_is_common(const char *name)
{
    static const char *const libraries[] = {
        "libc.",     "libc-",    "libm.",    "libm-",      "libmvec",     "libstdc++",
        "libc++",    "libgcc",   "libgomp",  "libomp",     "libiomp",     "libgfort",
        "libifcore", "libimf",   "libsvml",  "libpthread", "libmpi.",     "libmpi_",
        "libmpich",  "libopen-", "libinstr", "libblas",    "libopenblas", "liblapack",
        "libmkl",    "libfftw",  "ld-",      "linux-vdso", "[vdso]",      NULL};
    static const char *const for_files[] = {"libhdf5", "libnetcdf", "libpnetcdf", "libadios",
                                            "libz.",   "libflang",  "io.so",      NULL};
    static const char *const for_memory[] = {"libjemalloc",  "libtcmalloc", "libmimalloc",
                                             "libtbbmalloc", "heap.so",     NULL};
    return string_starts_with_any(name, libraries) || string_starts_with_any(name, for_files) ||
           string_starts_with_any(name, for_memory);
}
