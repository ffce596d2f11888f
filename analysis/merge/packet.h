/* Numbers, strings and tables as compact bytes, between the merger's processes and in its spools.
 * A string's text travels once, so each stream of packets has its own struct at each end. */
#ifndef INSTR_MERGE_PACKET_H
#define INSTR_MERGE_PACKET_H

#include "store/table.h"

/* Start one as all zeros. */
struct packet {
    uint8_t *bytes;
    size_t size, capacity, at;
    bool broken;      /* more was taken out than had been put in */
    int64_t *strings; /* writing: each pool id's number in the stream; reading: the reverse */
    size_t string_count, string_capacity;
};

/* Empties it for the stream's next packet, with room for `size` bytes that the caller fills. */
void packet_restart(struct packet *packet, size_t size);

/* Frees it, ready for a new stream. */
void packet_clear(struct packet *packet);

void packet_put(struct packet *packet, int64_t number);
void packet_put_string(struct packet *packet, int64_t id);
void packet_put_bytes(struct packet *packet, const void *bytes, size_t size);
void packet_put_table(struct packet *packet, const struct table *table);

int64_t packet_get(struct packet *packet);
int64_t packet_get_string(struct packet *packet);
const void *packet_get_bytes(struct packet *packet, size_t *size);
struct table *packet_get_table(struct packet *packet);

/* Over a socket or a file. False at the end of the stream, or on failure with errno set. */
bool packet_write(const struct packet *packet, int descriptor);
bool packet_read(struct packet *packet, int descriptor);

#endif
