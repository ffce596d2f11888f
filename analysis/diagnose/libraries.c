#include "diagnose/libraries.h"

#include <string.h>

static bool starts_with_any(const char *text, const char *const *prefixes)
{
    for (; *prefixes; prefixes++)
        if (strncmp(text, *prefixes, strlen(*prefixes)) == 0)
            return true;
    return false;
}

bool is_common_library(const struct profile_module *module)
{
    static const char *const libraries[] = {
        "libc.",     "libc-",    "libm.",    "libm-",      "libmvec",     "libstdc++",
        "libc++",    "libgcc",   "libgomp",  "libomp",     "libiomp",     "libgfort",
        "libifcore", "libimf",   "libsvml",  "libpthread", "libmpi.",     "libmpi_",
        "libmpich",  "libopen-", "libinstr", "libblas",    "libopenblas", "liblapack",
        "libmkl",    "libfftw",  "ld-",      "linux-vdso", "[vdso]",      NULL};
    return starts_with_any(module->name, libraries);
}

bool is_users(const struct profile_code *code, const struct profile_function *function)
{
    static const char *const files[] = {"/usr/include/", "/usr/lib/", NULL};
    static const char *const names[] = {"std::", "__", "_start", NULL};
    return function->kind == PROFILE_NAMED &&
           !is_common_library(&code->modules[function->module]) &&
           !starts_with_any(function->file, files) && !starts_with_any(function->name, names);
}
