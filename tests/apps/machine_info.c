/* Prints what <instr/machine.h> says as JSON. With -DOTHER_HWLOC it also exports the names of an
 * incompatible hwloc, which nothing may call. */
#include <instr/instr.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#ifdef OTHER_HWLOC
#define FORBIDDEN(name)                                                                            \
    void name(void)                                                                                \
    {                                                                                              \
        abort();                                                                                   \
    }
FORBIDDEN(hwloc_topology_init)
FORBIDDEN(hwloc_topology_load)
FORBIDDEN(hwloc_bitmap_alloc)
FORBIDDEN(hwloc_bitmap_isset)
FORBIDDEN(hwloc_get_type_depth)
#endif

int main(void)
{
    char **environment = environ;
    instr_machine_info machine = {.size = sizeof machine};
    if (instr_get_machine(&machine) < 0) {
        fprintf(stderr, "%s\n", instr_last_error());
        return 1;
    }
    if (environ != environment || getenv("HWLOC_PLUGINS_PATH"))
        return 2;
    printf("{\"vendor\": \"%s\", \"model\": \"%s\", \"packages\": %d, \"numa_nodes\": %d, "
           "\"cores\": %d, \"caches\": [",
           machine.vendor, machine.model, machine.packages, machine.numa_nodes, machine.cores);
    instr_cache_info cache = {.size = sizeof cache};
    for (int i = 0; instr_get_cache(i, &cache) == 0; i++)
        printf("%s[%u, %u, %lld, %d]", i ? ", " : "", cache.level, cache.kind,
               (long long)cache.bytes, cache.instances);
    printf("], \"cpus\": [");
    instr_cpu_info cpu = {.size = sizeof cpu};
    for (int i = 0; instr_get_cpu(i, &cpu) == 0; i++)
        printf("%s[%d, %d, %d, %d, %d]", i ? ", " : "", cpu.number, cpu.core, cpu.l3, cpu.numa_node,
               cpu.package);
    puts("]}");
    return 0;
}
