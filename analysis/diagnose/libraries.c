#include "diagnose/libraries.h"

#include "symbols/runtimes.h"

bool is_users(const struct profile_code *code, const struct profile_function *function)
{
    static const char *const files[] = {"/usr/include/", "/usr/lib/", NULL};
    static const char *const names[] = {"std::", "__", "_start", NULL};
    return function->kind == PROFILE_NAMED &&
           !library_is_common(code->modules[function->module].name) &&
           !string_starts_with_any(function->file, files) &&
           !string_starts_with_any(function->name, names);
}
