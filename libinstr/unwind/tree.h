/* The process's one calling-context tree. It has a fixed size and takes no lock; nodes are never
 * changed or removed. Safe in a signal handler. */
#ifndef INSTR_UNWIND_TREE_H
#define INSTR_UNWIND_TREE_H

#include <stdbool.h>
#include <stdint.h>

#define INSTR_TREE_NODES 49000
/* The last of them are kept for the leaves of folded paths. */
#define INSTR_TREE_FOLDED_LEAVES 6000
#define INSTR_TREE_PATH_NODES (INSTR_TREE_NODES - INSTR_TREE_FOLDED_LEAVES)
/* Each whole path becomes a row in the tables that are keyed by stack, so they are bounded too. */
#define INSTR_TREE_PATHS 16000

/* Makes the roots that have fixed ids. */
void instr_tree_start(void);

/* The node for this address cell under `parent` (0 for a root); 0 if there is no room for it.
 * `is_leaf` says that a path ends there. */
uint32_t instr_tree_child(uint32_t parent, int64_t address, bool is_leaf);

/* For a path that has no room: its leaf right under the root of folded paths, so that functions and
 * lines keep their own time. When even those run out, that root itself. */
uint32_t instr_tree_folded(int64_t leaf);

/* The innermost node that two paths share; 0 if none. */
uint32_t instr_tree_common(uint32_t a, uint32_t b);

/* Ids run from 1 to this, and a parent's is below its children's. */
uint32_t instr_tree_last(void);

/* False for a node that is still being written, which nobody has been given yet. */
bool instr_tree_read(uint32_t id, uint32_t *parent, int64_t *address);

#endif
