#include "merge/packet.h"

#include "store/memory.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LONGEST_NUMBER = 10 };

void packet_restart(struct packet *packet, size_t size)
{
    packet->bytes = memory_reserve(packet->bytes, &packet->capacity, size, 1);
    packet->size = size;
    packet->at = 0;
}

void packet_clear(struct packet *packet)
{
    free(packet->bytes);
    free(packet->strings);
    *packet = (struct packet){0};
}

static uint8_t *room_for(struct packet *packet, size_t size)
{
    packet->bytes = memory_reserve(packet->bytes, &packet->capacity, packet->size + size, 1);
    return packet->bytes + packet->size;
}

/* Seven bits a byte, the sign lowest. */
static inline uint8_t *encode(uint8_t *out, uint64_t number)
{
    uint64_t rest = number << 1 ^ (0 - (number >> 63));
    for (; rest >= 128; rest >>= 7)
        *out++ = (uint8_t)(rest | 128);
    *out++ = (uint8_t)rest;
    return out;
}

static inline const uint8_t *decode(const uint8_t *in, const uint8_t *end, uint64_t *number)
{
    uint64_t bits = 0;
    for (unsigned shift = 0; in < end && shift < 64; shift += 7) {
        bits |= (uint64_t)(*in & 127) << shift;
        if (*in++ < 128) {
            *number = bits >> 1 ^ (0 - (bits & 1));
            return in;
        }
    }
    *number = 0;
    return NULL;
}

void packet_put(struct packet *packet, int64_t number)
{
    uint8_t *end = encode(room_for(packet, LONGEST_NUMBER), number);
    packet->size = end - packet->bytes;
}

static void advance(struct packet *packet, const uint8_t *to)
{
    packet->broken |= !to;
    packet->at = to ? (size_t)(to - packet->bytes) : packet->size;
}

int64_t packet_get(struct packet *packet)
{
    uint64_t number;
    advance(packet, decode(packet->bytes + packet->at, packet->bytes + packet->size, &number));
    return (int64_t)number;
}

void packet_put_bytes(struct packet *packet, const void *bytes, size_t size)
{
    packet_put(packet, (int64_t)size);
    if (size)
        memcpy(room_for(packet, size), bytes, size);
    packet->size += size;
}

/* A count of things that each take a byte or more of what is left. */
static size_t get_count(struct packet *packet)
{
    size_t count = packet_get(packet);
    packet->broken |= count > packet->size - packet->at;
    return packet->broken ? 0 : count;
}

const void *packet_get_bytes(struct packet *packet, size_t *size)
{
    *size = get_count(packet);
    packet->at += *size;
    return packet->bytes + packet->at - *size;
}

/* 0 is "", -1 brings a new text, and N is the Nth text that was brought. */
void packet_put_string(struct packet *packet, int64_t id)
{
    if (id <= 0) {
        packet_put(packet, 0);
        return;
    }
    size_t known = packet->string_capacity;
    if ((size_t)id >= known) {
        packet->strings =
            memory_reserve(packet->strings, &packet->string_capacity, id + 1, sizeof id);
        memset(packet->strings + known, 0, (packet->string_capacity - known) * sizeof id);
    }
    if (packet->strings[id]) {
        packet_put(packet, packet->strings[id]);
        return;
    }
    packet->strings[id] = (int64_t)++packet->string_count;
    packet_put(packet, -1);
    packet_put_bytes(packet, string_text(id), strlen(string_text(id)));
}

int64_t packet_get_string(struct packet *packet)
{
    int64_t number = packet_get(packet);
    if (number >= 0)
        return number && (size_t)number <= packet->string_count ? packet->strings[number - 1] : 0;
    size_t size;
    const char *text = packet_get_bytes(packet, &size);
    packet->strings = memory_reserve(packet->strings, &packet->string_capacity,
                                     packet->string_count + 1, sizeof number);
    return packet->strings[packet->string_count++] = string_id_of(text, size);
}

/* Numbers go as differences from the row before, which keeps sorted keys and unmeasured cells
 * short.
 */
static void put_column(struct packet *packet, const struct table *table, size_t column)
{
    size_t rows = table->row_count;
    if (table->columns[column].type == INSTR_STRING) {
        for (size_t row = 0; row < rows; row++)
            packet_put_string(packet, table_row(table, row)[column]);
        return;
    }
    uint8_t *out = room_for(packet, rows * LONGEST_NUMBER);
    const int64_t *cells = table->cells;
    uint64_t last = 0;
    for (size_t at = column, stride = table->column_count; rows--; at += stride) {
        out = encode(out, (uint64_t)cells[at] - last);
        last = cells[at];
    }
    packet->size = out - packet->bytes;
}

static void get_column(struct packet *packet, struct table *table, size_t column)
{
    if (table->columns[column].type == INSTR_STRING) {
        for (size_t row = 0; row < table->row_count; row++)
            table_row(table, row)[column] = packet_get_string(packet);
        return;
    }
    const uint8_t *in = packet->bytes + packet->at, *end = packet->bytes + packet->size;
    uint64_t last = 0, difference;
    int64_t *cells = table->cells;
    size_t stride = table->column_count, count = table->row_count * stride;
    for (size_t at = column; in && at < count; at += stride) {
        in = decode(in, end, &difference);
        cells[at] = (int64_t)(last += difference);
    }
    advance(packet, in);
}

static void put_text(struct packet *packet, const char *text)
{
    packet_put_string(packet, string_id(text));
}

static const char *get_text(struct packet *packet)
{
    return string_text(packet_get_string(packet));
}

void packet_put_table(struct packet *packet, const struct table *table)
{
    put_text(packet, table->name);
    put_text(packet, table->description);
    const int64_t facts[] = {table->scope, table->flags, table->version, table->kept_level,
                             table->lost};
    for (size_t i = 0; i < sizeof facts / sizeof *facts; i++)
        packet_put(packet, facts[i]);
    packet_put(packet, (int64_t)table->column_count);
    for (size_t i = 0; i < table->column_count; i++) {
        const instr_column *column = &table->columns[i];
        put_text(packet, column->name);
        put_text(packet, column->unit);
        put_text(packet, column->description);
        packet_put(packet, column->type);
        packet_put(packet, column->merge);
        packet_put(packet, column->flags);
    }
    packet_put(packet, (int64_t)table->row_count);
    for (size_t i = 0; i < table->column_count; i++)
        put_column(packet, table, i);
}

struct table *packet_get_table(struct packet *packet)
{
    struct table *table = table_create("", "", NULL, 0);
    table->name = get_text(packet);
    table->description = get_text(packet);
    table->scope = packet_get(packet);
    table->flags = packet_get(packet);
    table->version = packet_get(packet);
    table->kept_level = (int)packet_get(packet);
    table->lost = packet_get(packet);
    table->column_count = get_count(packet);
    table->columns = memory_array(table->column_count, sizeof *table->columns);
    for (size_t i = 0; i < table->column_count; i++) {
        instr_column *column = &table->columns[i];
        column->name = get_text(packet);
        column->unit = get_text(packet);
        column->description = get_text(packet);
        column->type = packet_get(packet);
        column->merge = packet_get(packet);
        column->flags = packet_get(packet);
    }
    table_add_rows(table, get_count(packet));
    for (size_t i = 0; i < table->column_count; i++)
        get_column(packet, table, i);
    return table;
}

static bool transfer(int descriptor, void *bytes, size_t size, bool writing)
{
    for (char *next = bytes; size;) {
        errno = 0;
        ssize_t done = writing ? write(descriptor, next, size) : read(descriptor, next, size);
        if (done < 0 && errno == EINTR)
            continue;
        if (done <= 0)
            return false;
        next += done;
        size -= done;
    }
    return true;
}

bool packet_write(const struct packet *packet, int descriptor)
{
    size_t size = packet->size;
    return transfer(descriptor, &size, sizeof size, true) &&
           transfer(descriptor, packet->bytes, size, true);
}

bool packet_read(struct packet *packet, int descriptor)
{
    size_t size;
    if (!transfer(descriptor, &size, sizeof size, false))
        return false;
    packet_restart(packet, size);
    return transfer(descriptor, packet->bytes, size, false);
}
