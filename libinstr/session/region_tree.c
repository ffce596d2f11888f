#include "session/region_tree.h"

#include "base/heap.h"
#include "base/text.h"
#include "session/string_pool.h"

#include <errno.h>
#include <stdio.h>

enum { LONGEST_NAME = 4096 };

static struct instr_region_node *add_node(struct instr_regions *tree, const char *name,
                                          instr_region region)
{
    struct instr_region_node *node = instr_heap_get(sizeof *node + strlen(name) + 1);
    if (!node)
        return NULL;
    memcpy(node->name, name, strlen(name) + 1);
    node->parent = tree->innermost;
    node->region = region;
    node->older = tree->newest;
    __atomic_store_n(&tree->newest, node, __ATOMIC_RELEASE);
    return node;
}

struct instr_regions *instr_region_tree_create(int room)
{
    struct instr_regions *tree = instr_heap_get(sizeof *tree);
    if (tree) {
        tree->room = room;
        tree->folded = add_node(tree, "", (instr_region){INSTR_FOLDED, INSTR_FOLDED, 0});
    }
    if (tree && !tree->folded) {
        instr_heap_put(tree);
        tree = NULL;
    }
    return tree;
}

static struct instr_region_node *add_child(struct instr_regions *tree, const char *name)
{
    const struct instr_region_node *parent = tree->innermost;
    instr_region region = {.depth = parent ? parent->region.depth + 1 : 0};
    if (tree->room == 0 || region.depth == INSTR_MAX_REGION_DEPTH || strlen(name) > LONGEST_NAME)
        return NULL;
    const char *outer = parent ? instr_string_text(parent->region.path) : "";
    size_t size = strlen(outer) + strlen(name) + sizeof "/";
    char *path = instr_heap_get(size);
    if (!path)
        return NULL;
    snprintf(path, size, "%s%s%s", outer, parent ? "/" : "", name);
    region.name = instr_string(name);
    region.path = instr_string(path);
    instr_heap_put(path);
    if (region.name == INSTR_FOLDED || region.path == INSTR_FOLDED) {
        tree->room = 0;
        return NULL;
    }
    tree->room--;
    return add_node(tree, name, region);
}

struct instr_region_node *instr_region_tree_search(struct instr_regions *tree, const char *name)
{
    uint64_t hash = instr_text_hash(name, strlen(name)) + (uintptr_t)tree->innermost / 16;
    struct instr_region_node **bucket = &tree->buckets[hash % INSTR_REGION_BUCKETS], *node;
    for (node = *bucket; node; node = node->same_bucket)
        if (node->parent == tree->innermost && strcmp(node->name, name) == 0)
            return node;
    int saved_errno = errno;
    if ((node = add_child(tree, name))) {
        node->same_bucket = *bucket;
        *bucket = node;
    }
    errno = saved_errno;
    return node;
}
