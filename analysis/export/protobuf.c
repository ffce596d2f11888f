#include "export/protobuf.h"

#include "store/memory.h"

#include <stdlib.h>
#include <string.h>

enum { WIRE_VARINT = 0, WIRE_DELIMITED = 2, LONGEST_VARINT = 10 };

static void append(struct message *message, const void *bytes, size_t size)
{
    if (size == 0)
        return;
    message->bytes = memory_reserve(message->bytes, &message->capacity, message->size + size, 1);
    memcpy(message->bytes + message->size, bytes, size);
    message->size += size;
}

void message_varint(struct message *message, uint64_t value)
{
    unsigned char bytes[LONGEST_VARINT];
    size_t size = 0;
    for (; value >= 0x80; value >>= 7)
        bytes[size++] = (unsigned char)(value | 0x80);
    bytes[size++] = (unsigned char)value;
    append(message, bytes, size);
}

void message_number(struct message *message, int field, uint64_t value)
{
    message_varint(message, (uint64_t)field << 3 | WIRE_VARINT);
    message_varint(message, value);
}

static void append_delimited(struct message *message, int field, const void *bytes, size_t size)
{
    message_varint(message, (uint64_t)field << 3 | WIRE_DELIMITED);
    message_varint(message, size);
    append(message, bytes, size);
}

void message_text(struct message *message, int field, const char *text)
{
    append_delimited(message, field, text, strlen(text));
}

void message_nest(struct message *message, int field, struct message *inner)
{
    append_delimited(message, field, inner->bytes, inner->size);
    message_clear(inner);
}

void message_clear(struct message *message)
{
    free(message->bytes);
    *message = (struct message){0};
}
