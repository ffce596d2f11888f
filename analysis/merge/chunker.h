/* Cuts a stretch of a dataset's rows into compressed chunks. The rows at either end, whose chunks
 * also hold another process's rows, are set aside for the coordinator's own chunker. */
#ifndef INSTR_MERGE_CHUNKER_H
#define INSTR_MERGE_CHUNKER_H

#include "merge/packet.h"
#include "store/layout.h"

/* Returns false to report a failure. */
typedef bool (*chunk_sink)(size_t first_row, const uint8_t *bytes, size_t size, void *user);

struct chunker {
    const struct layout *layout;
    chunk_sink sink;
    void *user;
    size_t first_row, next_row;
    struct table *head, *pending;
};

struct chunker chunker_create(const struct table *schema, const struct layout *layout,
                              size_t first_row, chunk_sink sink, void *user);
void chunker_clear(struct chunker *self);

bool chunker_add(struct chunker *self, const struct table *rows);

/* The coordinator must absorb the stretches in order. */
void chunker_pack_ends(const struct chunker *self, struct packet *packet);
bool chunker_absorb_ends(struct chunker *self, struct packet *packet);

#endif
