/* A worker's second pass: gives its spooled rows their final form, sums and compresses them. */
#include "base/error.h"
#include "merge/chunker.h"
#include "merge/reader.h"
#include "merge/reparent.h"
#include "merge/rollup.h"
#include "merge/tables.h"
#include "merge/worker.h"
#include "schema/sampler.h"
#include "store/memory.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* This worker's stretch of one of the profile's tables. */
struct stretch {
    struct worker *worker;
    size_t number;
    struct table *rows;  /* one rank's, in the united columns */
    struct table *index; /* the ranks whose rows are wanted */
    size_t next;
    struct layout layout;
    struct chunker chunker;
    reducer *reducer; /* NULL for a log */
};

struct emitter {
    struct worker *worker;
    struct paths_map map;
    struct table *stacks, *nodes, *reparentings;
    reparenter *reparenter;
    struct stretch *stretches;
    size_t stretch_count;
    rollup *rollup; /* NULL if there are no samples */
    reducer *rolled[ROLLUP_REDUCERS];
    struct rank_samples samples; /* of the present rank */
};

static bool send_chunk(size_t first_row, const uint8_t *bytes, size_t size, void *user)
{
    struct stretch *stretch = user;
    struct packet *packet = worker_begin(stretch->worker, MESSAGE_CHUNK);
    packet_put(packet, (int64_t)stretch->number);
    packet_put(packet, (int64_t)first_row);
    packet_put_bytes(packet, bytes, size);
    return worker_send(stretch->worker);
}

static int64_t *get_numbers(struct packet *packet, size_t *count)
{
    *count = packet_get(packet);
    int64_t *numbers = memory_array(*count, sizeof *numbers);
    for (size_t i = 0; i < *count; i++)
        numbers[i] = packet_get(packet);
    return numbers;
}

static void get_stretch(struct emitter *self, struct stretch *stretch, struct packet *plan)
{
    stretch->worker = self->worker;
    stretch->number = stretch - self->stretches;
    struct table *rows = stretch->rows = packet_get_table(plan);
    stretch->index = packet_get_table(plan);
    size_t *widths = memory_array(rows->column_count, sizeof *widths);
    for (size_t i = 0; i < rows->column_count; i++)
        widths[i] = packet_get(plan);
    stretch->layout = layout_create(widths, rows->column_count, packet_get(plan));
    free(widths);
    size_t first_turn = packet_get(plan);
    size_t first_row =
        stretch->index->row_count ? table_cell(stretch->index, 0, INDEX_FIRST_ROW) : 0;
    stretch->chunker = chunker_create(rows, &stretch->layout, first_row, send_chunk, stretch);
    if (!(rows->flags & INSTR_LOG_TABLE))
        stretch->reducer = reducer_create(rows, NULL, first_turn);
    if (strcmp(rows->name, TABLE_SAMPLER_PROFILE) == 0) {
        self->rollup = rollup_create(self->stacks, self->nodes);
        rollup_reducers_create(self->rolled, first_turn);
    }
}

static void get_plan(struct emitter *self, struct packet *plan)
{
    self->map.locations = get_numbers(plan, &self->map.location_count);
    self->map.stacks = get_numbers(plan, &self->map.stack_count);
    self->stacks = packet_get_table(plan);
    self->nodes = packet_get_table(plan);
    self->reparentings = packet_get_table(plan);
    self->reparenter = reparenter_create(self->reparentings, self->stacks);
    self->stretch_count = packet_get(plan);
    self->stretches = memory_array(self->stretch_count, sizeof *self->stretches);
    for (size_t i = 0; i < self->stretch_count; i++)
        get_stretch(self, &self->stretches[i], plan);
}

static void fill_column(const struct paths_map *map, struct table *rows, size_t column,
                        const struct table *given)
{
    int type = rows->columns[column].type, source = table_column(given, rows->columns[column].name);
    bool is_reference = type == INSTR_STACK || type == INSTR_ADDRESS;
    const int64_t *numbers = type == INSTR_STACK ? map->stacks : map->locations;
    size_t number_count = type == INSTR_STACK ? map->stack_count : map->location_count;
    int64_t absent = is_reference || type == INSTR_STRING ? 0 : INSTR_NOT_MEASURED;
    size_t stride = rows->column_count, given_stride = given->column_count, count = rows->row_count;
    int64_t *cells = rows->cells + column;
    for (size_t row = 0; row < count; row++) {
        int64_t cell = source < 0 ? absent : given->cells[row * given_stride + source];
        if (is_reference)
            cell = (size_t)cell < number_count ? numbers[cell] : 0;
        cells[row * stride] = cell;
    }
}

static bool emit_table(struct emitter *self, const struct table *given, int64_t rank)
{
    struct stretch *stretch = self->stretches, *end = stretch + self->stretch_count;
    while (stretch < end && stretch->rows->name != given->name)
        stretch++;
    if (stretch == end || stretch->next == stretch->index->row_count ||
        table_cell(stretch->index, stretch->next, INDEX_RANK) != rank)
        return true;
    stretch->next++;

    struct table *rows = stretch->rows;
    rows->row_count = 0;
    table_add_rows(rows, given->row_count);
    for (size_t row = 0; row < rows->row_count; row++)
        table_row(rows, row)[0] = rank;
    for (size_t i = 1; i < rows->column_count; i++)
        fill_column(&self->map, rows, i, given);
    reparenter_apply(self->reparenter, rows);
    if (stretch->reducer)
        reducer_add(stretch->reducer, rows, rank);
    if (strcmp(rows->name, TABLE_SAMPLER_PROFILE) == 0)
        self->samples.sampled = rows;
    if (strcmp(rows->name, TABLE_SAMPLER_BLOCKED) == 0)
        self->samples.blocked = rows;
    return chunker_add(&stretch->chunker, rows);
}

static bool emit_ranks(struct emitter *self)
{
    struct worker *worker = self->worker;
    struct packet spooled = {0};
    bool done = true;
    lseek(worker->spool, 0, SEEK_SET);
    for (size_t count = worker->spooled; done && count; count--) {
        if (!packet_read(&spooled, worker->spool)) {
            instr_fail(INSTR_ESYSTEM, "cannot read temporary data back: %s", strerror(errno));
            done = worker_fail(worker);
            break;
        }
        struct rank_data data = {0};
        rank_tables_unpack(&data, &spooled);
        self->samples = (struct rank_samples){
            .time_event = time_event_of(rank_data_find(&data, TABLE_SAMPLER_EVENTS))};
        reparenter_begin_rank(self->reparenter, &data, &self->map);
        for (size_t i = 0; done && i < data.table_count; i++)
            done = emit_table(self, data.tables[i], data.rank);
        if (done && self->samples.sampled)
            rollup_add(self->rollup, &self->samples, data.rank, self->rolled);
        rank_data_clear(&data);
        done = done && worker_progress(worker);
    }
    packet_clear(&spooled);
    return done;
}

static bool send_results(struct emitter *self)
{
    struct packet *packet = worker_begin(self->worker, MESSAGE_READY);
    for (size_t i = 0; i < self->stretch_count; i++) {
        struct stretch *stretch = &self->stretches[i];
        chunker_pack_ends(&stretch->chunker, packet);
        if (stretch->reducer)
            reducer_pack(stretch->reducer, packet);
        reducer_destroy(stretch->reducer);
        stretch->reducer = NULL;
    }
    for (int i = 0; self->rollup && i < ROLLUP_REDUCERS; i++)
        reducer_pack(self->rolled[i], packet);
    return worker_send(self->worker);
}

static void emitter_clear(struct emitter *self)
{
    for (size_t i = 0; i < self->stretch_count; i++) {
        struct stretch *stretch = &self->stretches[i];
        table_destroy(stretch->rows);
        table_destroy(stretch->index);
        layout_clear(&stretch->layout);
        chunker_clear(&stretch->chunker);
        reducer_destroy(stretch->reducer);
    }
    for (int i = 0; i < ROLLUP_REDUCERS; i++)
        reducer_destroy(self->rolled[i]);
    rollup_destroy(self->rollup);
    free(self->stretches);
    table_destroy(self->stacks);
    table_destroy(self->nodes);
    reparenter_destroy(self->reparenter);
    table_destroy(self->reparentings);
    paths_map_clear(&self->map);
}

bool worker_emit(struct worker *worker)
{
    struct emitter self = {worker};
    get_plan(&self, &worker->packet);
    bool done = emit_ranks(&self) && worker_finish_pass(worker) && send_results(&self);
    emitter_clear(&self);
    return done;
}
