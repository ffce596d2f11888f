#include "merge/chunker.h"

#include "store/chunk.h"

#include <stdlib.h>
#include <string.h>

struct chunker chunker_create(const struct table *schema, const struct layout *layout,
                              size_t first_row, chunk_sink sink, void *user)
{
    return (struct chunker){layout,
                            sink,
                            user,
                            first_row,
                            first_row,
                            table_create_like(schema),
                            table_create_like(schema)};
}

void chunker_clear(struct chunker *self)
{
    table_destroy(self->head);
    table_destroy(self->pending);
    *self = (struct chunker){0};
}

static bool end_chunk(struct chunker *self)
{
    struct table *rows = self->pending;
    size_t first_row = self->next_row - rows->row_count, size;
    if (first_row % self->layout->chunk_rows) {
        self->pending = self->head;
        self->head = rows;
        return true;
    }
    uint8_t *bytes = chunk_compress(self->layout, rows, 0, rows->row_count, &size);
    bool done = self->sink(first_row, bytes, size, self->user);
    free(bytes);
    rows->row_count = 0;
    return done;
}

bool chunker_add(struct chunker *self, const struct table *rows)
{
    const struct layout *layout = self->layout;
    for (size_t done = 0, count; done < rows->row_count; done += count) {
        size_t room = layout->chunk_rows - self->next_row % layout->chunk_rows;
        count = rows->row_count - done < room ? rows->row_count - done : room;
        memcpy(table_add_rows(self->pending, count), table_row(rows, done),
               count * rows->column_count * sizeof *rows->cells);
        self->next_row += count;
        if ((count == room || self->next_row == layout->row_count) && !end_chunk(self))
            return false;
    }
    return true;
}

void chunker_pack_ends(const struct chunker *self, struct packet *packet)
{
    packet_put(packet, (int64_t)self->first_row);
    packet_put_table(packet, self->head);
    packet_put(packet, (int64_t)(self->next_row - self->pending->row_count));
    packet_put_table(packet, self->pending);
}

bool chunker_absorb_ends(struct chunker *self, struct packet *packet)
{
    bool done = true;
    for (int end = 0; done && end < 2; end++) {
        size_t first_row = packet_get(packet);
        struct table *rows = packet_get_table(packet);
        if (rows->row_count)
            self->next_row = first_row;
        done = chunker_add(self, rows);
        table_destroy(rows);
    }
    return done;
}
