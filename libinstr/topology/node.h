/* This node's hardware as plain data, so that nothing else depends on hwloc. */
#ifndef INSTR_TOPOLOGY_NODE_H
#define INSTR_TOPOLOGY_NODE_H

#include "topology/cpus.h"

#include <instr/machine.h>

enum instr_level { INSTR_CORE, INSTR_L3, INSTR_NUMA, INSTR_PACKAGE, INSTR_NODE_LEVELS };

struct instr_node_cpu {
    int number;
    /* What it is part of, or -1. Indexes count from 0 across the node. The operating system's
     * numbers may have gaps, and those of cores repeat in each package. */
    int index[INSTR_NODE_LEVELS], os_number[INSTR_NODE_LEVELS];
    int kind; /* of core, from 0; the higher, the faster */
};

#define INSTR_MOST_CACHES 16

struct instr_node {
    struct instr_node_cpu *cpus; /* neighbours in the hardware are neighbours here */
    int cpu_count;
    int counts[INSTR_NODE_LEVELS];
    struct instr_cpus allowed; /* by this process's cgroup */
    char vendor[64], model[128];
    int family, model_number, stepping; /* -1 if unknown */
    int64_t memory_bytes;
    instr_cache_info caches[INSTR_MOST_CACHES];
    int cache_count;
};

/* Before the first instr_node_get. Kinds of core take further files to find, so they are otherwise
 * all 0. */
void instr_node_want_kinds(void);

/* Asks hwloc or another rank, once; lives as long as the process. NULL with instr_last_error on
 * failure. Thread-safe. */
const struct instr_node *instr_node_get(void);

#endif
