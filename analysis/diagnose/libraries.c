#include "diagnose/libraries.h"

#include "symbols/runtimes.h"

#include <string.h>

bool is_users(const struct profile_code *code, const struct profile_function *function)
{
    static const char *const files[] = {"/usr/include/", "/usr/lib/", NULL};
    static const char *const names[] = {"std::", "__", "_start", NULL};
    static const char *const packages[] = {"/site-packages/", "/dist-packages/", "/lib/python3",
                                           "/lib64/python3",  "<frozen ",        NULL};
    for (const char *const *folder = packages; *folder; folder++)
        if (strstr(function->file, *folder) ||
            strstr(code->modules[function->module].path, *folder))
            return false;
    bool is_interpreted = *code->modules[function->module].path == '[';
    return function->kind == PROFILE_NAMED &&
           !library_is_common(code->modules[function->module].name) &&
           !string_starts_with_any(function->file, files) &&
           (is_interpreted || !string_starts_with_any(function->name, names));
}
