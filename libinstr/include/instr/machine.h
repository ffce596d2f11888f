/* This machine's hardware. Include <instr/instr.h> instead.
 *
 * The first call loads hwloc and takes some milliseconds; without hwloc each call fails with
 * INSTR_EUNSUPPORTED. All are thread-safe, and not for signal handlers. These structs may grow:
 * zero one and set `size` to its sizeof; it comes back as the bytes that this release filled in.
 * A number that is not known is -1. */
#ifndef INSTR_MACHINE_H
#define INSTR_MACHINE_H

#include <instr/base.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The whole node, whatever part of it this process may use. */
typedef struct instr_machine_info {
    uint32_t size;
    int32_t family, model_number, stepping;
    const char *vendor, *model; /* "" if not known; they live as long as the process */
    int32_t packages, numa_nodes, cores, cpus; /* a CPU is a hardware thread */
    int32_t caches;                            /* how many kinds instr_get_cache describes */
    int64_t memory_bytes;
} instr_machine_info;

INSTR_API int instr_get_machine(instr_machine_info *machine);

enum instr_cache_kind { INSTR_CACHE_UNIFIED, INSTR_CACHE_DATA, INSTR_CACHE_INSTRUCTION };

/* The caches of one level, kind and size. */
typedef struct instr_cache_info {
    uint32_t size;
    uint32_t level;
    uint32_t kind;     /* an instr_cache_kind */
    int32_t instances; /* in the node */
    int32_t line_bytes, ways;
    int64_t bytes; /* of each */
} instr_cache_info;

/* From 0, innermost first. INSTR_EINVAL past the last. */
INSTR_API int instr_get_cache(int index, instr_cache_info *cache);

typedef struct instr_cpu_info {
    uint32_t size;
    int32_t number;             /* the operating system's, as in an affinity mask */
    int32_t allowed;            /* 1 if this process's cgroup lets it run there */
    int32_t core, l3;           /* counted from 0 across the node */
    int32_t numa_node, package; /* the operating system's numbers */
} instr_cpu_info;

/* From 0, with the CPUs of a core, a cache and a package together. INSTR_EINVAL past the last. */
INSTR_API int instr_get_cpu(int index, instr_cpu_info *cpu);

#ifdef __cplusplus
}
#endif

#endif
