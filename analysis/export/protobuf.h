/* The little of Protocol Buffers' wire format that pprof needs: varints and delimited bytes. */
#ifndef INSTR_EXPORT_PROTOBUF_H
#define INSTR_EXPORT_PROTOBUF_H

#include <stddef.h>
#include <stdint.h>

/* Start one as {0}. */
struct message {
    unsigned char *bytes;
    size_t size, capacity;
};

/* With no field number: an element of a packed list. */
void message_varint(struct message *message, uint64_t value);

void message_number(struct message *message, int field, uint64_t value);
void message_text(struct message *message, int field, const char *text);

/* Adds `inner`, a message or a packed list, as a field, and clears it. */
void message_nest(struct message *message, int field, struct message *inner);

void message_clear(struct message *message);

#endif
