/* A chunk of a dataset as HDF5's shuffle, deflate and Fletcher-32 filters store it. Doing their
 * work here lets many processes share the compression, and spares a reader two passes over the
 * bytes: with H5Dread instead, a merge of 300 ranks takes 1.25 times as long, and its report 1.5.
 */
#ifndef INSTR_STORE_CHUNK_H
#define INSTR_STORE_CHUNK_H

#include "store/layout.h"

/* Stores `count` rows from `first` on. The caller frees the result. */
uint8_t *chunk_compress(const struct layout *layout, const struct table *table, size_t first,
                        size_t count, size_t *size);

/* Fills `shuffled`, which has room for exactly one chunk. Any bytes are safe; false if they are
 * damaged. */
bool chunk_expand(const struct layout *layout, const uint8_t *stored, size_t size,
                  uint8_t *shuffled);

#endif
