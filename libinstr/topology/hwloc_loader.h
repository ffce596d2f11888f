/* hwloc, loaded at run time so that an application's own copy is not disturbed. */
#ifndef INSTR_TOPOLOGY_HWLOC_LOADER_H
#define INSTR_TOPOLOGY_HWLOC_LOADER_H

#include <hwloc.h>
#include <stdbool.h>

#define INSTR_HWLOC_FUNCTIONS(X)                                                                   \
    X(bitmap_isset)                                                                                \
    X(get_obj_by_depth)                                                                            \
    X(get_type_depth)                                                                              \
    X(topology_destroy)                                                                            \
    X(topology_get_allowed_cpuset)                                                                 \
    X(topology_init)                                                                               \
    X(topology_is_thissystem)                                                                      \
    X(topology_load)                                                                               \
    X(topology_set_flags)                                                                          \
    X(topology_set_icache_types_filter)

struct instr_hwloc {
    hwloc_topology_t topology;
#define INSTR_HWLOC_MEMBER(name) __typeof__(hwloc_##name) *name;
    INSTR_HWLOC_FUNCTIONS(INSTR_HWLOC_MEMBER)
    /* NULL before hwloc 2.4. */
    int (*cpukinds_get_by_cpuset)(hwloc_topology_t, hwloc_const_bitmap_t, unsigned long);
    int (*cpukinds_get_info)(hwloc_topology_t, unsigned, hwloc_bitmap_t, int *, unsigned *, void *,
                             unsigned long);
};

/* Loads this machine's topology, which the caller destroys. Call it once, and use the result on
 * that thread only. */
int instr_hwloc_load(struct instr_hwloc *hwloc, bool with_kinds);

/* As instr_node_cpu.kind. */
int instr_hwloc_kind_of(const struct instr_hwloc *hwloc, const struct hwloc_obj *unit);

#endif
