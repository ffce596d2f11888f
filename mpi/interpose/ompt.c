/* The thin end of the openmp plugin. A runtime asks for a tool once, perhaps before MPI_Init. The
 * few OMPT declarations are the OpenMP 5.0 specification's, as GCC ships no omp-tools.h. */
#include "interpose/services.h"
#include "modules.h"

#include <stdlib.h>
#include <string.h>

enum { PARALLEL_BEGIN = 3, PARALLEL_END = 4, SYNC_REGION_WAIT = 16 };
enum { SCOPE_BEGIN = 1 };
enum { SYNC_TASKWAIT = 5, SYNC_TASKGROUP = 6, SYNC_REDUCTION = 7 };

typedef void (*callback)(void);
typedef callback (*function_lookup)(const char *name);

struct tool {
    int (*initialize)(function_lookup lookup, int device, void **data);
    void (*finalize)(void **data);
    void *data;
};

static const struct instr_openmp_observer *observer;
static bool connected;

static const struct instr_openmp_observer *current_observer(void)
{
    return __atomic_load_n(&observer, __ATOMIC_ACQUIRE);
}

static void parallel_begin(void **task, const void *frame, void **team, unsigned threads, int flags,
                           const void *return_address)
{
    (void)task, (void)frame, (void)threads, (void)flags;
    *team = current_observer() ? observer->team_began((uintptr_t)return_address) : NULL;
}

static void parallel_end(void **team)
{
    if (current_observer())
        observer->team_ended(*team);
}

static void sync_region_wait(int kind, int endpoint, void **team)
{
    if (!current_observer() || (kind >= SYNC_TASKWAIT && kind <= SYNC_REDUCTION))
        return;
    if (endpoint == SCOPE_BEGIN)
        observer->wait_began(team ? *team : NULL);
    else
        observer->wait_ended();
}

static int initialize(function_lookup lookup, int device, void **data)
{
    (void)device, (void)data;
    int (*set)(int, callback) = (int (*)(int, callback))lookup("ompt_set_callback");
    if (!set)
        return 0;
    set(PARALLEL_BEGIN, (callback)parallel_begin);
    set(PARALLEL_END, (callback)parallel_end);
    set(SYNC_REGION_WAIT, (callback)sync_region_wait);
    __atomic_store_n(&connected, true, __ATOMIC_RELAXED);
    return 1;
}

static void finalize(void **data)
{
    (void)data;
}

/* Being a tool slows the runtime and keeps other tools out, so it is done only on request. */
INSTR_API __attribute__((weak)) struct tool *ompt_start_tool(unsigned version, const char *runtime)
{
    static struct tool tool = {initialize, finalize};
    const char *plugins = getenv("INSTR_PLUGINS");
    if (plugins && strcasestr(plugins, "openmp") && !strcasestr(plugins, "-openmp"))
        return &tool;
    struct tool *(*next)(unsigned, const char *) = instr_next_symbol("ompt_start_tool");
    return next ? next(version, runtime) : NULL;
}

static void observe(const struct instr_openmp_observer *given)
{
    __atomic_store_n(&observer, given, __ATOMIC_RELEASE);
}

static bool runtime_has_connected(void)
{
    return __atomic_load_n(&connected, __ATOMIC_RELAXED);
}

const struct instr_openmp_service instr_openmp_service = {observe, runtime_has_connected};
