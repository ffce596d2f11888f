/* Hands the topology from the first rank on a node to the others, through a file in /dev/shm.
 * Discovery reads thousands of files on a large node, and slows down as more ranks do it. */
#ifndef INSTR_TOPOLOGY_SHARED_NODE_H
#define INSTR_TOPOLOGY_SHARED_NODE_H

#include "topology/node.h"

/* Before the first instr_node_get. `key` is the launch's, or NULL; `node_ranks` may be -1. */
void instr_shared_node_start(const char *key, int node_ranks);

/* Fills in another rank's node, for which it waits a few seconds at most. If it returns false, the
 * caller discovers the node and passes it, or NULL on failure, to instr_shared_node_offer. */
bool instr_shared_node_take(struct instr_node *node, bool with_kinds);
void instr_shared_node_offer(const struct instr_node *node);

/* The last rank to take it removes the file. This is for when some never come. */
void instr_shared_node_stop(void);

#endif
