#include "merge/outputs.h"

#include "merge/chunker.h"
#include "merge/rollup.h"
#include "merge/sources.h"
#include "merge/tables.h"
#include "schema/sampler.h"
#include "store/memory.h"

#include <stdlib.h>
#include <string.h>

struct output {
    const struct catalog_entry *entry;
    size_t planned; /* rows of its index that earlier workers were given */
    struct layout layout;
    dataset *dataset;
    struct chunker chunker;
    reducer *reducer; /* NULL for a log */
};

struct outputs {
    store *file;
    const struct code *code;
    struct output *all;
    size_t count;
    reducer *rolled[ROLLUP_REDUCERS]; /* NULL if there are no samples */
};

static bool write_chunk(size_t first_row, const uint8_t *bytes, size_t size, void *user)
{
    return dataset_write_chunk(((struct output *)user)->dataset, first_row, bytes, size) == 0;
}

int outputs_create(store *file, const struct catalog *catalog, const struct code *code,
                   outputs **created)
{
    outputs *self = *created = memory_array(1, sizeof *self);
    *self = (outputs){file, code, memory_array(catalog->count, sizeof *self->all)};
    int status = 0;
    while (status == 0 && self->count < catalog->count) {
        const struct catalog_entry *entry = &catalog->entries[self->count];
        const struct table *schema = entry->schema;
        struct output *output = &self->all[self->count++];
        output->entry = entry;
        output->layout =
            layout_create(entry->widths, schema->column_count, catalog_row_count(entry));
        output->chunker = chunker_create(schema, &output->layout, 0, write_chunk, output);
        if (!(schema->flags & INSTR_LOG_TABLE))
            output->reducer = reducer_create(schema, NULL, 0);
        if (strcmp(schema->name, TABLE_SAMPLER_PROFILE) == 0)
            rollup_reducers_create(self->rolled, 0);
        status = dataset_create(file, "", schema, &output->layout, &output->dataset);
    }
    return status;
}

void outputs_destroy(outputs *self)
{
    if (!self)
        return;
    for (size_t i = 0; i < self->count; i++) {
        dataset_close(self->all[i].dataset);
        layout_clear(&self->all[i].layout);
        chunker_clear(&self->all[i].chunker);
        reducer_destroy(self->all[i].reducer);
    }
    for (int i = 0; i < ROLLUP_REDUCERS; i++)
        reducer_destroy(self->rolled[i]);
    free(self->all);
    free(self);
}

static void put_numbers(struct packet *packet, const int64_t *numbers, size_t count,
                        const int64_t *final)
{
    packet_put(packet, (int64_t)count);
    for (size_t i = 0; i < count; i++)
        packet_put(packet, final[numbers[i]]);
}

static void put_stretch(struct output *output, int64_t last_rank, struct packet *packet)
{
    const struct catalog_entry *entry = output->entry;
    struct table *index = table_create_like(entry->index);
    size_t first_turn = output->planned;
    while (output->planned < entry->index->row_count &&
           table_cell(entry->index, output->planned, INDEX_RANK) <= last_rank)
        table_append(index, table_row(entry->index, output->planned++));
    packet_put_table(packet, entry->schema);
    packet_put_table(packet, index);
    for (size_t i = 0; i < entry->schema->column_count; i++)
        packet_put(packet, (int64_t)entry->widths[i]);
    packet_put(packet, (int64_t)output->layout.row_count);
    packet_put(packet, (int64_t)first_turn);
    table_destroy(index);
}

void outputs_pack_plan(outputs *self, const struct paths_map *map, int64_t last_rank,
                       struct packet *packet)
{
    put_numbers(packet, map->locations, map->location_count, self->code->map.locations);
    put_numbers(packet, map->stacks, map->stack_count, self->code->map.stacks);
    packet_put_table(packet, self->code->stacks);
    packet_put_table(packet, self->code->nodes);
    packet_put_table(packet, self->code->reparentings);
    packet_put(packet, (int64_t)self->count);
    for (size_t i = 0; i < self->count; i++)
        put_stretch(&self->all[i], last_rank, packet);
}

int outputs_take_chunk(outputs *self, struct packet *packet)
{
    struct output *output = &self->all[packet_get(packet)];
    size_t first_row = packet_get(packet), size;
    const uint8_t *bytes = packet_get_bytes(packet, &size);
    return dataset_write_chunk(output->dataset, first_row, bytes, size);
}

int outputs_take_results(outputs *self, struct packet *packet)
{
    for (size_t i = 0; i < self->count; i++) {
        if (!chunker_absorb_ends(&self->all[i].chunker, packet))
            return INSTR_ESYSTEM;
        if (self->all[i].reducer)
            reducer_absorb(self->all[i].reducer, packet);
    }
    for (int i = 0; i < ROLLUP_REDUCERS && self->rolled[i]; i++)
        reducer_absorb(self->rolled[i], packet);
    return 0;
}

static int write_reducer(outputs *self, reducer **source, struct table *wanted)
{
    if (!*source)
        return 0;
    struct summary *summary = reducer_finish(*source);
    *source = NULL;
    sources_want(wanted, self->code, summary->totals);
    int status = summary_write(self->file, summary);
    summary_destroy(summary);
    return status;
}

static int finish_output(outputs *self, struct output *output, struct table *wanted)
{
    int status = dataset_close(output->dataset);
    output->dataset = NULL;
    if (status == 0)
        status = store_write(self->file, INDEX_PREFIX, output->entry->index);
    return status == 0 ? write_reducer(self, &output->reducer, wanted) : status;
}

int outputs_finish(outputs *self)
{
    struct table *wanted = sources_wanted_create();
    int status = 0;
    for (size_t i = 0; status == 0 && i < self->count; i++)
        status = finish_output(self, &self->all[i], wanted);
    for (int i = 0; status == 0 && i < ROLLUP_REDUCERS; i++)
        status = write_reducer(self, &self->rolled[i], wanted);

    struct table *sources = sources_read(wanted);
    const struct code *code = self->code;
    const struct table *tables[] = {code->modules, code->functions, code->locations, code->frames,
                                    code->stacks,  code->nodes,     sources};
    for (size_t i = 0; status == 0 && i < sizeof tables / sizeof *tables; i++)
        status = store_write(self->file, "", tables[i]);
    table_destroy(sources);
    table_destroy(wanted);
    return status;
}
