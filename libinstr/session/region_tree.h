/* One thread's regions, a node for each path. Only that thread adds to it. */
#ifndef INSTR_SESSION_REGION_TREE_H
#define INSTR_SESSION_REGION_TREE_H

#include <instr/plugin.h>
#include <stdbool.h>
#include <string.h>

/* The totals are cells, as the flusher reads them. */
struct instr_region_node {
    struct instr_region_node *parent;
    int64_t calls, time, mpi_time, mismatches;
    int64_t open_since; /* active ticks, or 0 while closed */
    int64_t mpi_before;
    bool observed; /* the plugins saw it begin */
    instr_region region;
    int64_t published[4]; /* the totals as core/regions has them */
    struct instr_region_node *older, *same_bucket;
    char name[];
};

enum { INSTR_REGION_CACHE = 64, INSTR_REGION_BUCKETS = 1024 };

struct instr_regions {
    struct instr_region_node *innermost; /* NULL outside all regions */
    /* Stands for every region for which there is no room, and all within it. */
    struct instr_region_node *folded;
    int64_t folded_depth;
    int untimed_hooks;
    uint64_t last_hook_ticks;
    struct instr_region_node *newest;
    int room;
    struct instr_region_node *recent[INSTR_REGION_CACHE];
    struct instr_region_node *buckets[INSTR_REGION_BUCKETS];
};

/* NULL when out of memory. It lives as long as the process. */
struct instr_regions *instr_region_tree_create(int room);

/* The innermost region's child of that name, made if need be. NULL if there is no room. */
struct instr_region_node *instr_region_tree_search(struct instr_regions *tree, const char *name);

/* The same, quickly for a name at an address seen before. Its text may have changed since. */
static inline struct instr_region_node *instr_region_tree_find(struct instr_regions *tree,
                                                               const char *name)
{
    uint64_t mixed = ((uintptr_t)name ^ (uintptr_t)tree->innermost << 8) * 0x9e3779b97f4a7c15u;
    struct instr_region_node **recent = &tree->recent[mixed >> 58];
    struct instr_region_node *node = *recent;
    if (node && node->parent == tree->innermost && strcmp(node->name, name) == 0)
        return node;
    return *recent = instr_region_tree_search(tree, name);
}

#endif
