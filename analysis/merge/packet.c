#include "merge/packet.h"

#include "store/memory.h"

#include <endian.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LONGEST_NUMBER = 10, BLOCK_ROWS = 32 };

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

/* The sign goes lowest, so that small numbers of either sign are short. */
static inline uint64_t fold_sign(uint64_t number)
{
    return number << 1 ^ (0 - (number >> 63));
}

static inline uint64_t unfold_sign(uint64_t bits)
{
    return bits >> 1 ^ (0 - (bits & 1));
}

/* Seven bits a byte. */
static inline uint8_t *encode(uint8_t *out, uint64_t number)
{
    uint64_t rest = fold_sign(number);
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
            *number = unfold_sign(bits);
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
 * short. Those of a block all take as many bytes as its largest, so that coding them needs no
 * branch. */
static void put_block(struct packet *packet, const int64_t *cells, size_t stride, size_t count,
                      uint64_t last)
{
    uint64_t differences[BLOCK_ROWS], all = 0;
    for (size_t i = 0; i < count; i++) {
        all |= differences[i] = fold_sign((uint64_t)cells[i * stride] - last);
        last = (uint64_t)cells[i * stride];
    }
    size_t width = all ? sizeof all - (size_t)__builtin_clzll(all) / 8 : 0;
    uint8_t *out = room_for(packet, 1 + count * sizeof all);
    *out++ = (uint8_t)width;
    for (size_t i = 0; width && i < count; i++)
        memcpy(out + i * width, &(uint64_t){htole64(differences[i])}, sizeof all);
    packet->size += 1 + count * width;
}

static void get_block(struct packet *packet, int64_t *cells, size_t stride, size_t count,
                      uint64_t last)
{
    uint8_t bytes[(BLOCK_ROWS + 1) * sizeof last];
    size_t left = packet->size - packet->at, width = left ? packet->bytes[packet->at] : 0;
    packet->broken |= width > sizeof last || count * width >= left;
    const uint8_t *in = packet->bytes + packet->at + !packet->broken;
    width = packet->broken ? 0 : width;
    if (left <= count * width + sizeof last) /* whole words are read */
        in = memcpy(memset(bytes, 0, sizeof bytes), in, count * width);
    uint64_t mask = width ? UINT64_MAX >> 8 * (sizeof last - width) : 0, word;
    for (size_t i = 0; i < count; i++) {
        memcpy(&word, in + i * width, sizeof word);
        cells[i * stride] = (int64_t)(last += unfold_sign(le64toh(word) & mask));
    }
    packet->at += packet->broken ? 0 : 1 + count * width;
}

/* A string goes once for each run of rows that have it. */
static void put_column(struct packet *packet, const struct table *table, size_t column)
{
    size_t rows = table->row_count, stride = table->column_count;
    for (size_t row = 0, count; row < rows; row += count) {
        const int64_t *cells = table_row(table, row) + column;
        if (table->columns[column].type != INSTR_STRING) {
            count = rows - row < BLOCK_ROWS ? rows - row : BLOCK_ROWS;
            put_block(packet, cells, stride, count, row ? (uint64_t) * (cells - stride) : 0);
            continue;
        }
        for (count = 1; row + count < rows && cells[count * stride] == *cells;)
            count++;
        packet_put_string(packet, *cells);
        packet_put(packet, (int64_t)count - 1);
    }
}

static void get_column(struct packet *packet, struct table *table, size_t column)
{
    size_t rows = table->row_count, stride = table->column_count;
    for (size_t row = 0, count; row < rows; row += count) {
        int64_t *cells = table_row(table, row) + column;
        if (table->columns[column].type != INSTR_STRING) {
            count = rows - row < BLOCK_ROWS ? rows - row : BLOCK_ROWS;
            get_block(packet, cells, stride, count, row ? (uint64_t) * (cells - stride) : 0);
            continue;
        }
        int64_t id = packet_get_string(packet);
        size_t repeats = (size_t)packet_get(packet);
        for (count = 0; count <= repeats && row + count < rows; count++)
            cells[count * stride] = id;
    }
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
    size_t rows = (size_t)packet_get(packet);
    packet->broken |= rows > UINT32_MAX;
    table_add_rows(table, packet->broken ? 0 : rows);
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
