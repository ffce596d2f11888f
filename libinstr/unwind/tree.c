#include "unwind/tree.h"

#include "unwind/unwind.h"

#define BUCKET_BITS 15

struct node {
    int64_t address; /* 0 until the node is written */
    uint32_t parent;
    uint32_t next; /* in its bucket */
};

static struct node nodes[INSTR_TREE_NODES + 1];
static uint32_t buckets[1 << BUCKET_BITS];
static uint32_t last_id, path_count, folded_count, folded_root;

/* Searches a bucket's chain from `id` up to, but not including, `end`. */
static uint32_t find(uint32_t id, uint32_t end, uint32_t parent, int64_t address)
{
    for (; id != end; id = nodes[id].next)
        if (nodes[id].address == address && nodes[id].parent == parent)
            return id;
    return 0;
}

static uint32_t make(uint32_t parent, int64_t address, uint32_t limit)
{
    uint32_t last = instr_tree_last();
    do {
        if (last >= limit)
            return 0;
    } while (!__atomic_compare_exchange_n(&last_id, &last, last + 1, true, __ATOMIC_RELAXED,
                                          __ATOMIC_RELAXED));
    nodes[last + 1].parent = parent;
    __atomic_store_n(&nodes[last + 1].address, address, __ATOMIC_RELEASE);
    return last + 1;
}

static uint32_t find_or_add(uint32_t parent, int64_t address, uint32_t limit)
{
    uint64_t hash = ((uint64_t)address + parent * 0xbf58476d1ce4e5b9u) * 0x9e3779b97f4a7c15u;
    uint32_t *bucket = &buckets[hash >> (64 - BUCKET_BITS)];
    uint32_t head = __atomic_load_n(bucket, __ATOMIC_ACQUIRE);
    uint32_t found = find(head, 0, parent, address);
    uint32_t id = found ? 0 : make(parent, address, limit);
    /* If another thread adds the same node meanwhile, this one stays unused. */
    while (id && !found) {
        nodes[id].next = head;
        if (__atomic_compare_exchange_n(bucket, &head, id, false, __ATOMIC_ACQ_REL,
                                        __ATOMIC_ACQUIRE))
            return id;
        found = find(head, nodes[id].next, parent, address);
    }
    return found;
}

uint32_t instr_tree_child(uint32_t parent, int64_t address, bool is_leaf)
{
    uint32_t last = instr_tree_last();
    bool full = __atomic_load_n(&path_count, __ATOMIC_RELAXED) >= INSTR_TREE_PATHS;
    uint32_t id = find_or_add(parent, address, full ? 0 : INSTR_TREE_PATH_NODES);
    if (is_leaf && id > last)
        __atomic_add_fetch(&path_count, 1, __ATOMIC_RELAXED);
    return id;
}

uint32_t instr_tree_folded(int64_t leaf)
{
    uint32_t last = instr_tree_last();
    bool full = __atomic_load_n(&folded_count, __ATOMIC_RELAXED) >= INSTR_TREE_FOLDED_LEAVES;
    uint32_t id = find_or_add(folded_root, leaf, full ? 0 : INSTR_TREE_NODES);
    if (id > last)
        __atomic_add_fetch(&folded_count, 1, __ATOMIC_RELAXED);
    return id ? id : folded_root;
}

void instr_tree_start(void)
{
    _Static_assert(INSTR_KERNEL_STACK == 1 && INSTR_UNSAMPLED_STACK == 2, "made in this order");
    instr_tree_child(0, INSTR_STACK_KERNEL, false);
    instr_tree_child(0, INSTR_STACK_UNSAMPLED, false);
    instr_tree_child(0, INSTR_STACK_INCOMPLETE, false);
    folded_root = instr_tree_child(0, INSTR_STACK_FOLDED, false);
}

uint32_t instr_tree_common(uint32_t a, uint32_t b)
{
    while (a != b) {
        uint32_t *later = a > b ? &a : &b;
        *later = nodes[*later].parent;
    }
    return a;
}

uint32_t instr_tree_last(void)
{
    return __atomic_load_n(&last_id, __ATOMIC_RELAXED);
}

bool instr_tree_read(uint32_t id, uint32_t *parent, int64_t *address)
{
    *address = __atomic_load_n(&nodes[id].address, __ATOMIC_ACQUIRE);
    if (*address)
        *parent = nodes[id].parent;
    return *address;
}
