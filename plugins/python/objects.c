#include "python/objects.h"

/* This bounds the time that a sample can take. Later lines count as the first. */
enum { LONGEST_TABLE = 256 << 10 };

struct cursor {
    struct python_reader *reader;
    uintptr_t next, end;
    size_t at, filled;
};

static bool has_more(const struct cursor *self)
{
    return self->at < self->filled || self->next < self->end;
}

/* 0 past the end, or what can be read. */
static unsigned next_byte(struct cursor *self)
{
    if (self->at == self->filled) {
        size_t left = self->end - self->next, room = sizeof self->reader->buffer;
        self->at = 0;
        self->filled = left < room ? left : room;
        if (!left || !self->reader->read(self->reader->buffer, &self->next, 1, self->filled)) {
            *self = (struct cursor){self->reader};
            return 0;
        }
        self->next += self->filled;
    }
    return self->reader->buffer[self->at++];
}

/* Python keeps each byte of a file name that is not UTF-8 as a surrogate of its own. */
static size_t encode(uint32_t point, char *to)
{
    if (point < 0x80 || (point >= 0xdc80 && point <= 0xdcff)) {
        *to = (char)point;
        return 1;
    }
    size_t size = point < 0x800 ? 2 : point < 0x10000 ? 3 : 4;
    for (size_t i = size; --i; point >>= 6)
        to[i] = (char)(0x80 | (point & 0x3f));
    *to = (char)(0xf00 >> size | point);
    return size;
}

bool instr_python_read_string(struct python_reader *reader, uintptr_t string, char *text,
                              size_t size)
{
    enum { COMPACT = 1 << 5, ASCII = 1 << 6, LONGEST_POINT = 4 };
    if (!reader->read(reader->buffer, &string, 1, STRING_STATE + 1))
        return false;
    unsigned state = reader->buffer[STRING_STATE], width = state >> 2 & 7;
    size_t length = word_at(reader->buffer, OBJECT_LENGTH), used = 0;
    if (!(state & COMPACT) || (width != 1 && width != 2 && width != 4))
        return false;
    string += state & ASCII ? reader->layout->string.ascii : reader->layout->string.compact;
    struct cursor cursor = {reader, string, string + width * (length < size ? length : size)};
    while (has_more(&cursor) && used + LONGEST_POINT < size) {
        uint32_t point = 0;
        for (unsigned i = 0; i < width; i++)
            point |= next_byte(&cursor) << 8 * i;
        used += encode(point, text + used);
    }
    text[used] = '\0';
    return *text;
}

/* Pairs of steps in the code and in the line. In 3.9 the line changes after its step in the code,
 * and in 3.10 before. */
static int64_t line_by_pairs(struct cursor *cursor, int64_t offset, bool changes_after)
{
    enum { NO_LINE = -128 };
    int64_t line = 0;
    while (has_more(cursor) && offset >= 0) {
        offset -= next_byte(cursor);
        int step = (int)(next_byte(cursor) ^ 0x80) - 0x80;
        line += (changes_after ? offset >= 0 : step != NO_LINE) ? step : 0;
    }
    return line;
}

static uint64_t next_varint(struct cursor *cursor)
{
    uint64_t value = 0;
    for (unsigned shift = 0, byte = 64; byte & 64 && shift < 36; shift += 6)
        value |= (uint64_t)((byte = next_byte(cursor)) & 63) << shift;
    return value;
}

/* From 3.11 on, each entry's first byte has the top bit, its form, and how many instructions it is
 * for. */
static int64_t line_by_entries(struct cursor *cursor, int64_t offset)
{
    enum { ONE_LINE = 10, NO_COLUMNS = 13, LONG = 14, NO_LOCATION = 15 };
    int64_t line = 0;
    while (has_more(cursor) && offset >= 0) {
        unsigned head = next_byte(cursor), form = head >> 3 & 15;
        offset -= 2 * (int64_t)((head & 7) + 1);
        if (form == NO_COLUMNS || form == LONG) {
            int64_t step = (int64_t)next_varint(cursor);
            line += step & 1 ? -(step >> 1) : step >> 1;
            for (int rest = 0; form == LONG && rest < 3; rest++)
                next_varint(cursor);
        } else if (form != NO_LOCATION) {
            next_byte(cursor);
            if (form >= ONE_LINE) {
                line += form - ONE_LINE;
                next_byte(cursor);
            }
        }
    }
    return offset < 0 ? line : 0;
}

int instr_python_read_line(struct python_reader *reader, uintptr_t table, int first_line,
                           int64_t offset)
{
    if (!reader->read(reader->buffer, &table, 1, BYTES_DATA))
        return first_line;
    size_t size = word_at(reader->buffer, OBJECT_LENGTH);
    table += BYTES_DATA;
    struct cursor cursor = {reader, table, table + (size < LONGEST_TABLE ? size : LONGEST_TABLE)};
    int minor = reader->layout->minor;
    int64_t line = first_line + (minor >= 11 ? line_by_entries(&cursor, offset)
                                             : line_by_pairs(&cursor, offset, minor == 9));
    return line > 0 && line <= INT32_MAX ? (int)line : first_line;
}
