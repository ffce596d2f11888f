#include "base/install.h"

#include <dlfcn.h>
#include <libgen.h>
#include <limits.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char libdir[PATH_MAX];

/* The loader's origin is absolute even after a relative LD_PRELOAD and a change of directory. */
static bool find_from_library(void)
{
    Dl_info info;
    void *library;
    char origin[PATH_MAX];
    return dladdr1(libdir, &info, &library, RTLD_DL_LINKMAP) &&
           strstr(info.dli_fname, "libinstr.so") && dlinfo(library, RTLD_DI_ORIGIN, origin) == 0 &&
           realpath(origin, libdir);
}

static bool find_from_command(void)
{
    char program[PATH_MAX], path[2 * PATH_MAX];
    if (!realpath("/proc/self/exe", program))
        return false;
    snprintf(path, sizeof path, "%s/" BIN_TO_LIB "/pkgconfig/instr.pc", dirname(program));
    return access(path, F_OK) == 0 && realpath(dirname(dirname(path)), libdir);
}

static void find_libdir(void)
{
    if (!find_from_library() && !find_from_command())
        snprintf(libdir, sizeof libdir, "%s", INSTALLED_LIBDIR);
}

const char *instr_install_libdir(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_libdir);
    return libdir;
}
