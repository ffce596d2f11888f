/* elfutils' client is loaded only when it is needed, as libdw does, so that neither the build nor
 * the sealer on a compute node depends on it. */
#include "symbols/debuginfod.h"

#include "store/inputs.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CLIENT_LIBRARY "libdebuginfod.so.1"

static bool has_failed;

static void give_up(const char *reason)
{
    fprintf(stderr, "instr: DEBUGINFOD_URLS is not used: %s\n", reason);
    has_failed = true;
    inputs_note_failure();
}

const char *debuginfod_fetch(const char *build_id, enum debuginfod_file kind)
{
    static const char *const finders[] = {[DEBUGINFOD_DEBUG_FILE] = "debuginfod_find_debuginfo",
                                          [DEBUGINFOD_EXECUTABLE] = "debuginfod_find_executable"};
    const char *urls = getenv("DEBUGINFOD_URLS");
    /* The id comes from a file, and becomes part of a URL and of a path. */
    if (has_failed || !urls || !*urls || !*build_id ||
        build_id[strspn(build_id, "0123456789abcdef")])
        return NULL;
    static void *library;
    if (!library && !(library = dlopen(CLIENT_LIBRARY, RTLD_NOW | RTLD_LOCAL))) {
        give_up(CLIENT_LIBRARY " is not installed (libdebuginfod1, or elfutils-debuginfod-client)");
        return NULL;
    }
    void *(*begin)(void) = dlsym(library, "debuginfod_begin");
    void (*end)(void *client) = dlsym(library, "debuginfod_end");
    int (*find)(void *client, const char *id, int id_size, char **path) =
        dlsym(library, finders[kind]);
    void *client = begin && end && find ? begin() : NULL;
    if (!client) {
        give_up(CLIENT_LIBRARY " did not start");
        return NULL;
    }
    char *path = NULL;
    int descriptor = find(client, build_id, 0, &path); /* a size of 0 means hexadecimal */
    end(client);
    if (descriptor < 0) {
        /* A dead server would cost its whole time limit again for every library. */
        if (descriptor != -ENOENT)
            give_up(strerror(-descriptor));
        return NULL;
    }
    close(descriptor);
    const char *kept = string_keep(path);
    free(path);
    return kept;
}
