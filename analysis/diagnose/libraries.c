#include "diagnose/libraries.h"

#include "store/memory.h"
#include "symbols/runtimes.h"

#include <string.h>

bool is_users(const struct profile_code *code, const struct profile_function *function)
{
    static const char *const files[] = {"/usr/include/", "/usr/lib/", NULL};
    static const char *const names[] = {"std::", "__", "_start", "H5", "_gfortran_", NULL};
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

struct users_path users_path_of(const struct profile_code *code, int64_t stack)
{
    struct users_path path = {0};
    for (; stack > 0 && (size_t)stack < code->stack_count; stack = code->stacks[stack].parent) {
        const struct profile_location *location = &code->locations[code->stacks[stack].location];
        for (size_t i = 0; i < location->frame_count; i++) {
            const struct profile_function *function =
                &code->functions[location->frames[i].function];
            const char *module = code->modules[function->module].name;
            bool is_named = function->kind == PROFILE_NAMED;
            if (path.count || is_users(code, function) ||
                (function->kind == PROFILE_UNNAMED && !library_is_common(module))) {
                path.stack = path.count ? path.stack : stack;
                *APPEND(path.frames, path.count) = location->frames[i];
            } else if (*module && strcmp(module, "io.so") != 0) {
                path.callee = is_named ? function->name : module;
            }
        }
    }
    return path;
}
