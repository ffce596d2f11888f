/* The process's one calling-context tree. It has a fixed size and takes no lock; nodes are never
 * changed or removed. Safe in a signal handler. */
#ifndef INSTR_UNWIND_TREE_H
#define INSTR_UNWIND_TREE_H

#include <stdbool.h>
#include <stdint.h>

#define INSTR_TREE_NODES 65536
/* The last of them are kept for the markers of folded paths. */
#define INSTR_TREE_PATH_NODES (INSTR_TREE_NODES - 8192)

/* Makes the roots that have fixed ids. */
void instr_tree_start(void);

/* The node for this address cell under `parent` (0 for a root); 0 if there is no room for it. */
uint32_t instr_tree_child(uint32_t parent, int64_t address);

/* The marker of folded paths under `parent`, or under its nearest ancestor that can have one. */
uint32_t instr_tree_folded(uint32_t parent);

/* Ids run from 1 to this, and a parent's is below its children's. */
uint32_t instr_tree_last(void);

/* False for a node that is still being written, which nobody has been given yet. */
bool instr_tree_read(uint32_t id, uint32_t *parent, int64_t *address);

#endif
