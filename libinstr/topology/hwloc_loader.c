#include "topology/hwloc_loader.h"

#include "base/error.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* hwloc calls its own functions through the dynamic linker, so another version that the
 * application exports would answer those calls. */
static bool is_shadowed(void *library)
{
    void *visible = dlsym(RTLD_DEFAULT, "hwloc_topology_init");
    return visible && visible != dlsym(library, "hwloc_topology_init");
}

static int open_library(struct instr_hwloc *hwloc)
{
    void *library = dlopen(HWLOC_SONAME, RTLD_LAZY | RTLD_LOCAL);
    struct link_map *map;
    if (library && is_shadowed(library) && dlinfo(library, RTLD_DI_LINKMAP, &map) == 0) {
        void *isolated = dlmopen(LM_ID_NEWLM, map->l_name, RTLD_LAZY | RTLD_LOCAL);
        if (isolated)
            dlclose(library);
        library = isolated;
    }
    bool complete = library;
#define FIND(name) complete = complete && (hwloc->name = dlsym(library, "hwloc_" #name));
    INSTR_HWLOC_FUNCTIONS(FIND)
    if (!complete)
        return instr_fail(
            INSTR_EUNSUPPORTED,
            "cannot load hwloc (%s); install it, or add its folder to LD_LIBRARY_PATH", dlerror());
    hwloc->cpukinds_get_by_cpuset = dlsym(library, "hwloc_cpukinds_get_by_cpuset");
    hwloc->cpukinds_get_info = dlsym(library, "hwloc_cpukinds_get_info");
    dlerror(); /* the program must not find our failures there */
    if (hwloc->topology_init(&hwloc->topology) != 0)
        return instr_fail(INSTR_ESYSTEM, "hwloc did not start: %s", strerror(errno));
    return 0;
}

/* hwloc's plugins load X11, OpenCL and GPU libraries, which takes several times as long as all the
 * rest, and only a variable turns them off. So for a moment `environ` is a copy that has it. The
 * copy is never freed, since another thread may be reading it. */
static int open_without_plugins(struct instr_hwloc *hwloc)
{
    static char **copy;
    char **original = environ;
    size_t count = 0;
    while (original && original[count])
        count++;
    if (!original || !(copy = calloc(count + 2, sizeof *copy)))
        return open_library(hwloc);
    copy[0] = "HWLOC_PLUGINS_PATH=";
    memcpy(copy + 1, original, count * sizeof *copy);
    __atomic_store_n(&environ, copy, __ATOMIC_RELEASE);
    int result = open_library(hwloc);
    char **expected = copy;
    if (!__atomic_compare_exchange_n(&environ, &expected, original, false, __ATOMIC_RELEASE,
                                     __ATOMIC_RELAXED))
        unsetenv("HWLOC_PLUGINS_PATH"); /* something has added a variable, which must stay */
    return result;
}

static void choose_flags(const struct instr_hwloc *hwloc, bool with_kinds)
{
    (void)with_kinds;
    unsigned long flags = HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED;
    /* The last that the installed library accepts stays in force. */
    hwloc->topology_set_flags(hwloc->topology, flags);
#if HWLOC_API_VERSION >= 0x20500
    flags |= HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING;
    hwloc->topology_set_flags(hwloc->topology, flags);
#endif
#if HWLOC_API_VERSION >= 0x20800
    flags |= HWLOC_TOPOLOGY_FLAG_NO_DISTANCES | HWLOC_TOPOLOGY_FLAG_NO_MEMATTRS |
             (with_kinds ? 0 : HWLOC_TOPOLOGY_FLAG_NO_CPUKINDS);
    hwloc->topology_set_flags(hwloc->topology, flags);
#endif
    hwloc->topology_set_icache_types_filter(hwloc->topology, HWLOC_TYPE_FILTER_KEEP_ALL);
}

int instr_hwloc_load(struct instr_hwloc *hwloc, bool with_kinds)
{
    int result = open_without_plugins(hwloc);
    if (result < 0)
        return result;
    choose_flags(hwloc, with_kinds);
    if (hwloc->topology_load(hwloc->topology) != 0)
        result = instr_fail(INSTR_ESYSTEM, "hwloc cannot read the topology: %s", strerror(errno));
    else if (!hwloc->topology_is_thissystem(hwloc->topology))
        result = instr_fail(INSTR_EUNSUPPORTED,
                            "hwloc is set to describe another machine; unset HWLOC_XMLFILE and "
                            "HWLOC_SYNTHETIC, or set HWLOC_THISSYSTEM=1");
    if (result < 0)
        hwloc->topology_destroy(hwloc->topology);
    return result;
}

int instr_hwloc_kind_of(const struct instr_hwloc *hwloc, const struct hwloc_obj *unit)
{
    int efficiency = 0,
        index = hwloc->cpukinds_get_by_cpuset
                    ? hwloc->cpukinds_get_by_cpuset(hwloc->topology, unit->cpuset, 0)
                    : -1;
    if (index >= 0)
        hwloc->cpukinds_get_info(hwloc->topology, index, NULL, &efficiency, NULL, NULL, 0);
    return efficiency > 0 ? efficiency : 0;
}
