#include "topology/node.h"

#include "base/error.h"
#include "topology/hwloc_loader.h"
#include "topology/shared_node.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static const hwloc_obj_type_t level_types[INSTR_NODE_LEVELS] = {
    [INSTR_CORE] = HWLOC_OBJ_CORE,
    [INSTR_L3] = HWLOC_OBJ_L3CACHE,
    [INSTR_NUMA] = HWLOC_OBJ_NUMANODE,
    [INSTR_PACKAGE] = HWLOC_OBJ_PACKAGE,
};

/* Arm CPUs give numbers and no names. */
static const struct {
    const char *number, *name;
} arm_names[] = {
    {"0x41", "Arm"},          {"0x46", "Fujitsu"},      {"0x48", "HiSilicon"},
    {"0x4e", "NVIDIA"},       {"0x61", "Apple"},        {"0xc0", "Ampere"},
    {"0xd0c", "Neoverse N1"}, {"0xd49", "Neoverse N2"}, {"0xd40", "Neoverse V1"},
    {"0xd4f", "Neoverse V2"},
};

static struct instr_node node;
static bool wants_kinds;
static char failure[512];
static pthread_once_t once = PTHREAD_ONCE_INIT;

static hwloc_obj_t first_of(const struct instr_hwloc *hwloc, hwloc_obj_type_t type)
{
    int depth = hwloc->get_type_depth(hwloc->topology, type);
    if (depth == HWLOC_TYPE_DEPTH_UNKNOWN || depth == HWLOC_TYPE_DEPTH_MULTIPLE)
        return NULL;
    return hwloc->get_obj_by_depth(hwloc->topology, depth, 0);
}

static int count_from(const struct hwloc_obj *object)
{
    int count = 0;
    for (; object; object = object->next_cousin)
        count++;
    return count;
}

/* NUMA nodes hang beside the tree. Of several on one object, the first is the ordinary memory. */
static const struct hwloc_obj *around(const struct hwloc_obj *object, hwloc_obj_type_t type)
{
    for (; object; object = object->parent)
        for (const struct hwloc_obj *own = object; own; own = own->memory_first_child)
            if (own->type == type)
                return own;
    return NULL;
}

static void describe_cpu(const struct hwloc_obj *unit, struct instr_node_cpu *cpu)
{
    cpu->number = (int)unit->os_index;
    for (int level = 0; level < INSTR_NODE_LEVELS; level++) {
        const struct hwloc_obj *object = around(unit, level_types[level]);
        if (!object && level == INSTR_CORE)
            object = unit;
        cpu->index[level] = object ? (int)object->logical_index : -1;
        cpu->os_number[level] = object && object->os_index < INSTR_MOST_CPUS ? (int)object->os_index
                                                                             : cpu->index[level];
        if (cpu->index[level] >= node.counts[level])
            node.counts[level] = cpu->index[level] + 1;
    }
}

static const char *fact(const struct hwloc_obj *object, const char *name)
{
    for (; object; object = object->parent)
        for (unsigned i = 0; i < object->infos_count; i++)
            if (strcmp(object->infos[i].name, name) == 0)
                return object->infos[i].value;
    return NULL;
}

static int numeric_fact(const struct hwloc_obj *unit, const char *name, const char *arm_name)
{
    const char *value = fact(unit, name) ? fact(unit, name) : fact(unit, arm_name);
    return value ? (int)strtol(value, NULL, 0) : -1;
}

static const char *named_fact(const struct hwloc_obj *unit, const char *name, const char *arm_name)
{
    const char *value = fact(unit, name), *number = fact(unit, arm_name);
    for (size_t i = 0; !value && number && i < sizeof arm_names / sizeof *arm_names; i++)
        if (strcmp(number, arm_names[i].number) == 0)
            value = arm_names[i].name;
    return value ? value : number ? number : "";
}

static void describe_model(const struct hwloc_obj *unit)
{
    snprintf(node.vendor, sizeof node.vendor, "%s",
             named_fact(unit, "CPUVendor", "CPUImplementer"));
    snprintf(node.model, sizeof node.model, "%s", named_fact(unit, "CPUModel", "CPUPart"));
    node.family = numeric_fact(unit, "CPUFamilyNumber", "CPUArchitecture");
    node.model_number = numeric_fact(unit, "CPUModelNumber", "CPUPart");
    node.stepping = numeric_fact(unit, "CPUStepping", "CPURevision");
}

static void add_cache(const struct hwloc_obj *object)
{
    const struct hwloc_cache_attr_s *cache = &object->attr->cache;
    uint32_t kind = cache->type == HWLOC_OBJ_CACHE_DATA          ? INSTR_CACHE_DATA
                    : cache->type == HWLOC_OBJ_CACHE_INSTRUCTION ? INSTR_CACHE_INSTRUCTION
                                                                 : INSTR_CACHE_UNIFIED;
    for (instr_cache_info *like = node.caches; like < node.caches + node.cache_count; like++)
        if (like->level == cache->depth && like->kind == kind &&
            like->bytes == (int64_t)cache->size) {
            like->instances++;
            return;
        }
    if (node.cache_count < INSTR_MOST_CACHES)
        node.caches[node.cache_count++] = (instr_cache_info){
            .level = cache->depth,
            .kind = kind,
            .instances = 1,
            .line_bytes = cache->linesize ? (int)cache->linesize : -1,
            .ways = cache->associativity > 0 ? cache->associativity : -1,
            .bytes = (int64_t)cache->size,
        };
}

static void describe_caches(const struct instr_hwloc *hwloc)
{
    static const hwloc_obj_type_t types[] = {HWLOC_OBJ_L1CACHE, HWLOC_OBJ_L1ICACHE,
                                             HWLOC_OBJ_L2CACHE, HWLOC_OBJ_L2ICACHE,
                                             HWLOC_OBJ_L3CACHE, HWLOC_OBJ_L4CACHE};
    for (size_t i = 0; i < sizeof types / sizeof *types; i++)
        for (hwloc_obj_t cache = first_of(hwloc, types[i]); cache; cache = cache->next_cousin)
            add_cache(cache);
}

static int describe(const struct instr_hwloc *hwloc)
{
    hwloc_obj_t first = first_of(hwloc, HWLOC_OBJ_PU);
    if (!first || !(node.cpus = calloc(count_from(first), sizeof *node.cpus)))
        return instr_fail(INSTR_ENOMEM, "out of memory for the topology");
    hwloc_const_cpuset_t allowed = hwloc->topology_get_allowed_cpuset(hwloc->topology);
    for (hwloc_obj_t unit = first; unit; unit = unit->next_cousin) {
        node.cpus[node.cpu_count].kind = instr_hwloc_kind_of(hwloc, unit);
        describe_cpu(unit, &node.cpus[node.cpu_count++]);
        if (hwloc->bitmap_isset(allowed, unit->os_index))
            instr_cpus_add(&node.allowed, (int)unit->os_index);
    }
    describe_model(first);
    describe_caches(hwloc);
    node.memory_bytes = (int64_t)first_of(hwloc, HWLOC_OBJ_MACHINE)->total_memory;
    return 0;
}

static void discover(void)
{
    struct instr_hwloc hwloc;
    int result = instr_hwloc_load(&hwloc, wants_kinds);
    if (result == 0) {
        result = describe(&hwloc);
        hwloc.topology_destroy(hwloc.topology);
    }
    if (result < 0)
        snprintf(failure, sizeof failure, "%s", instr_last_error());
    instr_shared_node_offer(result < 0 ? NULL : &node);
}

static void load(void)
{
    int saved_errno = errno;
    if (!instr_shared_node_take(&node, wants_kinds))
        discover();
    errno = saved_errno;
}

void instr_node_want_kinds(void)
{
    wants_kinds = true;
}

const struct instr_node *instr_node_get(void)
{
    pthread_once(&once, load);
    if (*failure)
        instr_fail(INSTR_EUNSUPPORTED, "%s", failure);
    return *failure ? NULL : &node;
}
