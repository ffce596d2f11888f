/* The tables of rank files. HDF5's checksums would stop nearly every mutated file at the door, so
 * the input describes what lies behind them: chunks' bytes, and ranks' tables of any shape and
 * cells. These go through the merger's steps in one process. */
#include "merge/catalog.h"
#include "merge/code.h"
#include "merge/prepare.h"
#include "merge/rollup.h"
#include "merge/tables.h"
#include "store/chunk.h"
#include "store/memory.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

enum { RANKS = 3 };

struct input {
    const uint8_t *next, *end;
};

/* Each column's name starts with its type's letter, and '*' marks a key. */
static const char *const shapes[][9] = {
    {"core/modules", "i*id", "spath", "sbuild_id"},
    {"core/stacks", "i*id", "iparent", "aaddress"},
    {"sampler/events", "s*event", "iis_time"},
    {"sampler/profile", "i*thread", "s*event", "s*mpi_function", "k*stack", "isamples", "iweight"},
    {"sampler/samples", "i*thread", "ttime", "sevent", "kstack", "smpi_function", "iweight",
     "ilevel"},
    {"mpi/sites", "i*thread", "s*function", "a*site", "icalls", "dtime"},
    {"index/any", "r*rank", "k*stack", "aaddress", "stext", "ivalue"},
};
static const char *const texts[] = {
    "",       "cpu-time",        "MPI_Send",  "/gone/libinstr-mpi.so",
    "[vdso]", "/gone/libmpi.so", "/gone/app", "\xff"};

static unsigned take(struct input *input)
{
    return input->next < input->end ? *input->next++ : 0;
}

static int64_t take_cell(struct input *input, int type)
{
    static const int64_t edges[] = {INSTR_NOT_MEASURED, INSTR_FOLDED, INT64_MAX, -1};
    unsigned byte = take(input);
    if (type == INSTR_STRING)
        return string_id(texts[byte % 8]);
    if (byte >= 240)
        return edges[byte % 4];
    return byte < 128 ? byte % 64 : (int64_t)(byte / 8 % 4) << 48 | byte % 8;
}

static struct table *take_table(struct input *input, const char *const *shape)
{
    static const char types[] = "idtsakr";
    struct table *table = table_create(shape[0], "", NULL, 0);
    for (const char *const *name = shape + 1; *name; name++) {
        bool is_key = (*name)[1] == '*';
        instr_column column = {*name + 1 + is_key, strchr(types, **name) - types,
                               is_key ? INSTR_KEY : INSTR_SUM};
        unsigned change = take(input);
        if (change >= 224) {
            column.type = change % 7;
            column.merge = change % 5;
        }
        if (change % 32 != 31 || !table->column_count)
            table_add_column(table, &column);
    }
    unsigned facts = take(input);
    table->flags = (table_column(table, "level") >= 0) != (facts >= 224);
    table->scope = facts % 3;
    table->kept_level = (int)take(input) % 65;
    for (unsigned rows = take(input); rows && input->next < input->end; rows--) {
        int64_t *cells = table_add_rows(table, 1);
        for (size_t i = 0; i < table->column_count; i++)
            cells[i] = take_cell(input, table->columns[i].type);
    }
    return table;
}

/* What was stored comes back, and the input itself is safe to take for a chunk. */
static void check_chunk(const struct table *table, const uint8_t *bytes, size_t size)
{
    struct layout layout = layout_of(table);
    struct table *copy = table_create_like(table);
    size_t stored_size;
    uint8_t *stored = chunk_compress(&layout, table, 0, table->row_count, &stored_size);
    uint8_t *chunk = memory_array(layout.chunk_rows, layout.row_size);
    bool is_whole = chunk_expand(&layout, stored, stored_size, chunk);
    layout_unshuffle(&layout, chunk, 0, table->row_count, copy);
    assert(is_whole && (!table->row_count ||
                        memcmp(copy->cells, table->cells,
                               table->row_count * table->column_count * sizeof(int64_t)) == 0));
    chunk_expand(&layout, bytes, size, chunk);
    layout.chunk_rows = size / layout.row_size;
    layout_unshuffle(&layout, bytes, 0, layout.chunk_rows, copy);
    free(chunk);
    free(stored);
    table_destroy(copy);
    layout_clear(&layout);
}

static void unite(const struct rank_data *ranks)
{
    struct catalog noted = {0}, united = {0};
    struct table *problems = own_table_create(TABLE_PROBLEMS),
                 *facts = own_table_create(TABLE_RANKS);
    for (int rank = 0; rank < RANKS; rank++) {
        add_unmeasured_rank(facts, rank, "", "");
        for (size_t i = 0; i < ranks[rank].table_count; i++)
            catalog_note(&noted, ranks[rank].tables[i], rank);
    }
    struct packet out = {0};
    catalog_pack(&noted, &out);
    struct packet in = {out.bytes, out.size};
    catalog_absorb(&united, &in, problems);
    assert(!in.broken && in.at == in.size);
    catalog_settle(&united, facts);
    free(in.strings);
    packet_clear(&out);
    catalog_clear(&noted);
    catalog_clear(&united);
    table_destroy(problems);
    table_destroy(facts);
}

static void sum_up(struct table *table, const struct code *code)
{
    for (size_t at = 0; at < table->row_count * table->column_count; at++)
        if (table->columns[at % table->column_count].type == INSTR_STACK)
            table->cells[at] = code->map.stacks[table->cells[at]];
    reducer *reducers[ROLLUP_REDUCERS + 1] = {[ROLLUP_REDUCERS] = reducer_create(table, NULL, 0)};
    rollup_reducers_create(reducers, 0);
    rollup *roller = rollup_create(code->stacks, code->nodes);
    for (int rank = 0; rank < RANKS; rank++, table->row_count /= 2) {
        rollup_add(roller, &(struct rank_samples){.sampled = table}, rank, reducers);
        reducer_add(reducers[ROLLUP_REDUCERS], table, rank);
    }
    rollup_destroy(roller);
    for (int i = 0; i <= ROLLUP_REDUCERS; i++)
        summary_destroy(reducer_finish(reducers[i]));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct input input = {bytes, bytes + size};
    struct profile_options options = {.log_rows = 1, .mpi_internals = take(&input) & 1};
    struct paths paths = paths_create();
    struct rank_data ranks[RANKS] = {0};
    for (struct rank_data *rank = ranks; rank < ranks + RANKS; rank++) {
        rank->wall_ns = take_cell(&input, INSTR_INTEGER) & INT64_MAX;
        for (unsigned i = 0, present = take(&input); i < sizeof shapes / sizeof *shapes; i++)
            if (present >> i & 1)
                rank_data_add(rank, take_table(&input, shapes[i]));
        if (rank->table_count)
            check_chunk(rank->tables[rank->table_count - 1], bytes, size);
        prepare_rank(rank, &paths, &options, RANKS);
    }
    unite(ranks);
    struct table *problems = own_table_create(TABLE_PROBLEMS);
    struct code code = code_build(&paths, &options, 0, problems);
    for (struct rank_data *rank = ranks; rank < ranks + RANKS; rank++) {
        for (size_t i = 0; i < rank->table_count; i++)
            sum_up(rank->tables[i], &code);
        rank_data_clear(rank);
    }
    code_clear(&code);
    table_destroy(problems);
    paths_clear(&paths);
    strings_reset();
    return 0;
}
