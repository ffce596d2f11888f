/* The sampled blocks that are not freed yet, in a fixed space. Nothing here locks or allocates, so
 * any thread, signal handler or forked child may call it. */
#ifndef INSTR_PLUGINS_HEAP_BLOCKS_H
#define INSTR_PLUGINS_HEAP_BLOCKS_H

#include <stdint.h>

/* Adds `weight` to `*live` until the block is removed. When space is short, two blocks become one
 * with the weight of both, which keeps every total right on average. */
void blocks_add(void *block, int64_t weight, int64_t *live);

/* Does nothing for a block that was not added. */
void blocks_remove(void *block);

#endif
