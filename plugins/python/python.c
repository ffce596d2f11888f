/* The python plugin: CPython's frames in stacks, and its lines as the sites of mpi4py's calls. */
#include "python/frames.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

/* All NULL in a process that has no Python. None takes a lock. */
#define OF_PYTHON extern __attribute__((weak, visibility("default")))
// NOLINTBEGIN(bugprone-reserved-identifier)
OF_PYTHON const char *Py_GetVersion(void);
OF_PYTHON void *PyGILState_GetThisThreadState(void);
OF_PYTHON int Py_IsInitialized(void);
OF_PYTHON void _PyEval_EvalFrameDefault(void);
OF_PYTHON char PyCode_Type[];
// NOLINTEND(bugprone-reserved-identifier)

static const instr_host *host;
static uintptr_t first_state; /* that of the first thread, from which the others' are found */

/* The interpreter calls itself uninitialised before it frees the threads' states. */
static uintptr_t own_state(void)
{
    return Py_IsInitialized() ? (uintptr_t)PyGILState_GetThisThreadState() : 0;
}

static size_t frames_of(const instr_thread *thread, int is_own_thread, instr_runtime_frame *frames,
                        size_t room)
{
    uintptr_t *known = host->thread_state(host, thread);
    uintptr_t state = is_own_thread ? own_state() : __atomic_load_n(known, __ATOMIC_RELAXED);
    size_t count = instr_python_frames(state, thread->handle, frames, room);
    if (!count && !is_own_thread) {
        state =
            instr_python_state_of(__atomic_load_n(&first_state, __ATOMIC_RELAXED), thread->handle);
        count = instr_python_frames(state, thread->handle, frames, room);
    }
    __atomic_store_n(known, state, __ATOMIC_RELAXED);
    if (thread->index == 0 && state)
        __atomic_store_n(&first_state, state, __ATOMIC_RELAXED);
    return count;
}

static uintptr_t caller_of(const instr_thread *thread)
{
    (void)thread;
    uintptr_t state = own_state();
    return state ? instr_python_caller(state) : 0;
}

static const struct python_layout *layout_for(const char *version)
{
    char *end;
    long minor = strncmp(version, "3.", 2) == 0 ? strtol(version + 2, &end, 10) : 0;
    for (size_t i = 0; i < sizeof python_layouts / sizeof *python_layouts; i++)
        if (python_layouts[i].minor == minor && !strstr(version, "free-threading"))
            return &python_layouts[i];
    return NULL;
}

/* Not where the interpreter is linked into a program that has code of its own. */
static bool is_only_python(const char *path)
{
    const char *name = strrchr(path, '/');
    name = name ? name + 1 : path;
    return strncmp(name, "python", strlen("python")) == 0 ||
           strncmp(name, "libpython", strlen("libpython")) == 0;
}

static int start(const instr_host *given)
{
    host = given;
    if (!Py_GetVersion || !PyGILState_GetThisThreadState || !Py_IsInitialized ||
        !_PyEval_EvalFrameDefault || !PyCode_Type)
        return 0;
    const char *version = Py_GetVersion();
    const struct python_layout *layout = layout_for(version);
    Dl_info module;
    const ElfW(Sym) *loop = NULL;
    if (!layout ||
        !dladdr1((void *)_PyEval_EvalFrameDefault, &module, (void **)&loop, RTLD_DL_SYMENT) ||
        !loop) {
        host->log(host, INSTR_LOG_WARNING,
                  "stacks are native, as Python %.*s is not one that instr knows: CPython 3.9 to "
                  "3.14, unless free-threaded",
                  (int)strcspn(version, " "), version);
        return 0;
    }
    first_state = own_state();
    instr_runtime runtime = {.size = sizeof runtime,
                             .flags =
                                 is_only_python(module.dli_fname) ? INSTR_RUNTIME_OWNS_MODULE : 0,
                             .loop = (uintptr_t)_PyEval_EvalFrameDefault,
                             .loop_size = loop->st_size,
                             .frames = frames_of,
                             .bindings = "/mpi4py/",
                             .caller = caller_of};
    if (!instr_python_frames_start(host, layout, (uintptr_t)PyCode_Type) ||
        host->add_runtime(&runtime) < 0)
        return host->fail(host, "there is no room for Python's frames; drop another plugin");
    return 0;
}

const instr_plugin instr_plugin_python = {
    INSTR_PLUGIN_HEADER,
    .name = "python",
    .description = "Python's functions and lines, in stacks and as MPI call sites",
    .thread_state_size = sizeof(uintptr_t),
    .start = start,
};
