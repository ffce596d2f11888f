/* perf's own names, which need no table of any CPU. */
#include "events/cpu.h"
#include "events/sources.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#define HARDWARE(name) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name
#define SOFTWARE(name) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##name
#define COUNT(array) (sizeof(array) / sizeof *(array))

static const struct generic {
    const char *name, *alias;
    uint32_t type, config;
    const char *description;
} generics[] = {
    {"cycles", "cpu-cycles", HARDWARE(CPU_CYCLES), "core clock cycles"},
    {"instructions", NULL, HARDWARE(INSTRUCTIONS), "instructions completed"},
    {"cache-references", NULL, HARDWARE(CACHE_REFERENCES),
     "accesses to a cache, whose level depends on the CPU"},
    {"cache-misses", NULL, HARDWARE(CACHE_MISSES),
     "misses in a cache, whose level depends on the CPU"},
    {"branches", "branch-instructions", HARDWARE(BRANCH_INSTRUCTIONS), "branches completed"},
    {"branch-misses", NULL, HARDWARE(BRANCH_MISSES), "mispredicted branches"},
    {"bus-cycles", NULL, HARDWARE(BUS_CYCLES), "bus clock cycles"},
    {"stalled-cycles-frontend", "idle-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND),
     "cycles spent waiting for instructions"},
    {"stalled-cycles-backend", "idle-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND),
     "cycles spent waiting for data or execution units"},
    {"ref-cycles", NULL, HARDWARE(REF_CPU_CYCLES), "cycles at the nominal frequency"},
    {"task-clock", NULL, SOFTWARE(TASK_CLOCK), "CPU time, in nanoseconds"},
    {"cpu-clock", NULL, SOFTWARE(CPU_CLOCK), "CPU time by the CPU's own timer, in nanoseconds"},
    {"page-faults", "faults", SOFTWARE(PAGE_FAULTS), "page faults"},
    {"minor-faults", NULL, SOFTWARE(PAGE_FAULTS_MIN), "page faults served from memory"},
    {"major-faults", NULL, SOFTWARE(PAGE_FAULTS_MAJ), "page faults that waited for storage"},
    {"context-switches", "cs", SOFTWARE(CONTEXT_SWITCHES), "times that a thread left its CPU"},
    {"cpu-migrations", "migrations", SOFTWARE(CPU_MIGRATIONS), "moves to another CPU"},
    {"alignment-faults", NULL, SOFTWARE(ALIGNMENT_FAULTS), "unaligned accesses that trapped"},
    {"emulation-faults", NULL, SOFTWARE(EMULATION_FAULTS), "instructions that the kernel emulated"},
};

/* The kernel gives these names to different events on different CPUs. */
static const struct {
    const char *name, *vendor, *meaning;
} meanings[] = {
    {"cache-references", "intel", "last-level cache accesses"},
    {"cache-references", "amd", "level 2 cache accesses"},
    {"cache-references", "arm", "level 1 data cache accesses"},
    {"cache-misses", "intel", "last-level cache misses"},
    {"cache-misses", "amd", "level 2 cache misses"},
    {"cache-misses", "arm", "level 1 data cache misses"},
    {"branch-misses", "arm", "mispredicted branches, speculated ones too"},
    {"LLC-loads", "intel", "loads that reach the last-level cache, without prefetches"},
    {"LLC-load-misses", "intel", "loads that miss the last-level cache, without prefetches"},
    {"dTLB-load-misses", "intel", "page walks for loads"},
    {"dTLB-load-misses", "amd", "page walks for loads and stores"},
    {"dTLB-load-misses", "arm", "level 1 data TLB misses, which need not walk the page table"},
    {"iTLB-load-misses", "arm", "level 1 code TLB misses, which need not walk the page table"},
};

enum { LOADS = 1, STORES = 2, PREFETCHES = 4 };

/* Both in the kernel's order. */
static const struct {
    const char *name;
    unsigned operations;
    const char *description;
} caches[] = {
    {"L1-dcache", LOADS | STORES | PREFETCHES, "the level 1 data cache"},
    {"L1-icache", LOADS | PREFETCHES, "the level 1 instruction cache"},
    {"LLC", LOADS | STORES | PREFETCHES, "the last-level cache"},
    {"dTLB", LOADS | STORES | PREFETCHES, "the data TLB"},
    {"iTLB", LOADS, "the instruction TLB"},
    {"branch", LOADS, "the branch predictor"},
    {"node", LOADS | STORES | PREFETCHES, "the local NUMA node"},
};
static const char *const operations[][2] = {
    {"loads", "load-misses"}, {"stores", "store-misses"}, {"prefetches", "prefetch-misses"}};

struct cache_event {
    char name[32], description[64];
    uint64_t config;
};

enum { CACHE_EVENTS = COUNT(caches) * COUNT(operations) * 2 };

/* False for a combination that has no meaning. */
static bool cache_event(size_t index, struct cache_event *event)
{
    size_t missed = index % 2, operation = index / 2 % COUNT(operations);
    size_t cache = index / 2 / COUNT(operations);
    if (!(caches[cache].operations & 1u << operation))
        return false;
    snprintf(event->name, sizeof event->name, "%s-%s", caches[cache].name,
             operations[operation][missed]);
    snprintf(event->description, sizeof event->description, "%s that %s %s",
             operations[operation][0], missed ? "miss" : "reach", caches[cache].description);
    event->config = cache | operation << 8 | missed << 16;
    return true;
}

static bool is_named(const char *typed, size_t length, const char *name)
{
    return name && strncasecmp(typed, name, length) == 0 && !name[length];
}

static const char *meaning_here(const char *name, size_t length)
{
    for (size_t i = 0; i < COUNT(meanings); i++)
        if (is_named(name, length, meanings[i].name) &&
            strcmp(meanings[i].vendor, instr_cpu_vendor()) == 0)
            return meanings[i].meaning;
    return NULL;
}

static bool find(const char *name, size_t length, struct perf_event_attr *attr)
{
    for (const struct generic *generic = generics; generic < generics + COUNT(generics); generic++)
        if (is_named(name, length, generic->name) || is_named(name, length, generic->alias)) {
            attr->type = generic->type;
            attr->config = generic->config;
            return true;
        }
    struct cache_event cache;
    for (size_t i = 0; i < CACHE_EVENTS; i++)
        if (cache_event(i, &cache) && is_named(name, length, cache.name)) {
            attr->type = PERF_TYPE_HW_CACHE;
            attr->config = cache.config;
            return true;
        }
    return false;
}

int instr_generic_resolve(const char *name, struct instr_event *event)
{
    size_t length = strcspn(name, ":");
    struct perf_event_attr attr = {0};
    if (!find(name, length, &attr))
        return INSTR_NOT_MINE;
    event->source = "generic";
    event->meaning = meaning_here(name, length);
    if (attr.type == PERF_TYPE_SOFTWARE && attr.config <= PERF_COUNT_SW_TASK_CLOCK)
        snprintf(event->unit, sizeof event->unit, "ns");
    int result = instr_event_add(event, attr, NULL);
    return result < 0 ? result : instr_event_modify(event, name + length);
}

void instr_generic_each(instr_event_visitor visit, void *user)
{
    for (size_t i = 0; i < COUNT(generics); i++)
        visit(generics[i].name, "generic",
              meaning_here(generics[i].name, strlen(generics[i].name)) ?: generics[i].description,
              user);
    struct cache_event cache;
    for (size_t i = 0; i < CACHE_EVENTS; i++)
        if (cache_event(i, &cache))
            visit(cache.name, "generic",
                  meaning_here(cache.name, strlen(cache.name)) ?: cache.description, user);
}
