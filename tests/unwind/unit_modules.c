/* The table of modules. The linker wraps the look-up of a path, in which another thread's sample
 * can land. */
#include "unwind/modules.h"

#include <dlfcn.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

enum { TEAM = 200, LONG_PATH = 1000 };

static uintptr_t address;
static int waiting, unnamed, path_length = 100;

void __wrap_instr_loader_path(const struct instr_image *image, uintptr_t name, char *path,
                              size_t size)
{
    (void)name;
    snprintf(path, size, "/%0*lx", path_length - 1, (unsigned long)image->bias);
    if (waiting > 0) {
        waiting--;
        bool named = instr_module_at(address, 0);
        unnamed += !named;
    }
}

static uintptr_t function_in(const char *library, const char *name)
{
    void *handle = dlopen(library, RTLD_NOW);
    assert_non_null(handle);
    return (uintptr_t)dlsym(handle, name);
}

static void a_team_that_meets_a_library_at_once_leaves_room(void **state)
{
    (void)state;
    address = function_in("libm.so.6", "lgamma");
    waiting = TEAM;
    assert_non_null(instr_module_at(address, 0));
    assert_int_equal(unnamed, 0);
    assert_int_equal(waiting, 0);
}

static void a_long_path_is_kept_whole(void **state)
{
    (void)state;
    path_length = LONG_PATH;
    const struct instr_module *module =
        instr_module_at(function_in("libresolv.so.2", "inet_net_pton"), 0);
    assert_int_equal(module ? strlen(module->path) : 0, LONG_PATH);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_team_that_meets_a_library_at_once_leaves_room),
        cmocka_unit_test(a_long_path_is_kept_whole),
    };
    return !instr_modules_start() || cmocka_run_group_tests(tests, NULL, NULL);
}
