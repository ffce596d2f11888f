#include "base/error.h"
#include "base/sized.h"
#include "topology/node.h"

static int count_or_unknown(const struct instr_node *node, enum instr_level level)
{
    return node->counts[level] ? node->counts[level] : -1;
}

int instr_get_machine(instr_machine_info *machine)
{
    const struct instr_node *node = instr_node_get();
    if (!node)
        return INSTR_EUNSUPPORTED;
    instr_machine_info info = {
        .family = node->family,
        .model_number = node->model_number,
        .stepping = node->stepping,
        .vendor = node->vendor,
        .model = node->model,
        .packages = count_or_unknown(node, INSTR_PACKAGE),
        .numa_nodes = count_or_unknown(node, INSTR_NUMA),
        .cores = node->counts[INSTR_CORE],
        .cpus = node->cpu_count,
        .caches = node->cache_count,
        .memory_bytes = node->memory_bytes ? node->memory_bytes : -1,
    };
    return instr_copy_result(machine, &info, sizeof info);
}

int instr_get_cache(int index, instr_cache_info *cache)
{
    const struct instr_node *node = instr_node_get();
    if (!node)
        return INSTR_EUNSUPPORTED;
    if (index < 0 || index >= node->cache_count)
        return instr_fail(INSTR_EINVAL, "no cache %d: there are %d kinds", index,
                          node->cache_count);
    instr_cache_info info = node->caches[index];
    info.bytes = info.bytes ? info.bytes : -1;
    return instr_copy_result(cache, &info, sizeof info);
}

int instr_get_cpu(int index, instr_cpu_info *cpu)
{
    const struct instr_node *node = instr_node_get();
    if (!node)
        return INSTR_EUNSUPPORTED;
    if (index < 0 || index >= node->cpu_count)
        return instr_fail(INSTR_EINVAL, "no CPU %d: there are %d", index, node->cpu_count);
    const struct instr_node_cpu *own = &node->cpus[index];
    instr_cpu_info info = {
        .number = own->number,
        .allowed = instr_cpus_has(&node->allowed, own->number),
        .core = own->index[INSTR_CORE],
        .l3 = own->index[INSTR_L3],
        .numa_node = own->os_number[INSTR_NUMA],
        .package = own->os_number[INSTR_PACKAGE],
    };
    return instr_copy_result(cpu, &info, sizeof info);
}
