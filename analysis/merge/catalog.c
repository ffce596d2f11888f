#include "merge/catalog.h"

#include "merge/tables.h"
#include "store/keyset.h"
#include "store/layout.h"
#include "store/memory.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_UNITED_COLUMNS = 1000 };

static struct catalog_entry *add_entry(struct catalog *catalog, struct table *schema, size_t room)
{
    catalog->entries = memory_reserve(catalog->entries, &catalog->capacity, catalog->count + 1,
                                      sizeof *catalog->entries);
    struct catalog_entry *entry = &catalog->entries[catalog->count++];
    *entry = (struct catalog_entry){schema, memory_array(room, sizeof *entry->widths),
                                    own_table_create(TABLE_INDEX)};
    entry->index->name = schema->name;
    return entry;
}

static bool same_kind(const struct table *a, const struct table *b)
{
    return a->scope == b->scope && a->flags == b->flags && a->version == b->version;
}

/* Texts are pooled, so their pointers compare. */
static bool same_column(const instr_column *a, const instr_column *b)
{
    return a->name == b->name && a->type == b->type && a->merge == b->merge;
}

static bool same_schema(const struct table *a, const struct table *b)
{
    if (a->name != b->name || !same_kind(a, b) || a->column_count != b->column_count)
        return false;
    for (size_t i = 0; i < a->column_count; i++)
        if (!same_column(&a->columns[i], &b->columns[i]))
            return false;
    return true;
}

void catalog_note(struct catalog *catalog, const struct table *table, int64_t rank)
{
    size_t i = 0;
    while (i < catalog->count && !same_schema(catalog->entries[i].schema, table))
        i++;
    if (i == catalog->count)
        add_entry(catalog, table_create_like(table), table->column_count);
    layout_measure(table, catalog->entries[i].widths);
    table_append(catalog->entries[i].index,
                 (int64_t[]){rank, 0, (int64_t)table->row_count, table->kept_level, table->lost});
}

void catalog_pack(const struct catalog *catalog, struct packet *packet)
{
    packet_put(packet, (int64_t)catalog->count);
    for (size_t i = 0; i < catalog->count; i++) {
        const struct catalog_entry *entry = &catalog->entries[i];
        packet_put_table(packet, entry->schema);
        packet_put_table(packet, entry->index);
        for (size_t column = 0; column < entry->schema->column_count; column++)
            packet_put(packet, (int64_t)entry->widths[column]);
    }
}

static bool can_unite(const struct table *united, const struct table *schema)
{
    size_t keys = table_key_count(schema), added = 0;
    bool is_log = schema->flags & INSTR_LOG_TABLE;
    if (!same_kind(united, schema) || (!is_log && table_key_count(united) != keys + 1))
        return false;
    for (size_t i = 0; i < schema->column_count; i++) {
        int found = table_column(united, schema->columns[i].name);
        if (found < 0 ? i < keys : !same_column(&united->columns[found], &schema->columns[i]))
            return false;
        added += found < 0;
    }
    return united->column_count + added <= MAX_UNITED_COLUMNS;
}

/* NULL if the schema clashes with the one there. */
static struct catalog_entry *entry_for(struct catalog *catalog, const struct table *schema)
{
    for (size_t i = 0; i < catalog->count; i++)
        if (catalog->entries[i].schema->name == schema->name)
            return can_unite(catalog->entries[i].schema, schema) ? &catalog->entries[i] : NULL;
    if (schema->column_count >= MAX_UNITED_COLUMNS)
        return NULL;
    struct table *united = table_create_like(schema);
    united->column_count = 0;
    table_add_column(united, &(instr_column){"rank", INSTR_RANK, INSTR_KEY,
                                             .description = "that recorded the row"});
    struct catalog_entry *entry = add_entry(catalog, united, MAX_UNITED_COLUMNS);
    entry->widths[0] = sizeof(int64_t);
    return entry;
}

void catalog_absorb(struct catalog *catalog, struct packet *packet, struct table *problems)
{
    for (int64_t count = packet_get(packet); count > 0; count--) {
        struct table *schema = packet_get_table(packet), *index = packet_get_table(packet);
        struct catalog_entry *entry = entry_for(catalog, schema);
        for (size_t i = 0; i < schema->column_count; i++) {
            size_t width = packet_get(packet);
            if (!entry)
                continue;
            int column = table_column(entry->schema, schema->columns[i].name);
            if (column < 0)
                column = table_add_column(entry->schema, &schema->columns[i]);
            entry->widths[column] = width > entry->widths[column] ? width : entry->widths[column];
        }
        for (size_t row = 0; row < index->row_count; row++)
            if (entry)
                table_append(entry->index, table_row(index, row));
            else
                add_problem(problems, "file",
                            memory_format("%s of rank %lld", schema->name,
                                          (long long)table_cell(index, row, INDEX_RANK)),
                            "its version, keys or column types differ from the lowest rank's; run "
                            "the same build of the plugin on every rank");
        table_destroy(schema);
        table_destroy(index);
    }
}

/* Of each host's ranks, the lowest with any rows. */
static void keep_one_a_host(struct table *index, const struct table *ranks)
{
    struct keyset hosts = {.width = 1};
    size_t kept = 0;
    for (size_t row = 0; row < index->row_count; row++) {
        const int64_t *cells = table_row(index, row);
        if (cells[INDEX_ROWS] &&
            keyset_add(&hosts, &table_row(ranks, cells[INDEX_RANK])[RANKS_HOST]) == kept)
            memmove(table_row(index, kept++), cells, index->column_count * sizeof *cells);
    }
    index->row_count = kept;
    keyset_clear(&hosts);
}

static int by_name(const void *left, const void *right)
{
    const struct catalog_entry *a = left, *b = right;
    return strcmp(a->schema->name, b->schema->name);
}

void catalog_settle(struct catalog *catalog, const struct table *ranks)
{
    if (catalog->count)
        qsort(catalog->entries, catalog->count, sizeof *catalog->entries, by_name);
    for (size_t i = 0; i < catalog->count; i++) {
        struct table *schema = catalog->entries[i].schema, *index = catalog->entries[i].index;
        table_sort(index, 1);
        if (schema->scope == INSTR_PER_NODE)
            keep_one_a_host(index, ranks);
        schema->kept_level = 0;
        schema->lost = 0;
        for (size_t row = 0, next = 0; row < index->row_count; row++) {
            int64_t *cells = table_row(index, row);
            cells[INDEX_FIRST_ROW] = (int64_t)next;
            next += cells[INDEX_ROWS];
            schema->kept_level =
                (int)cell_merge(INSTR_MAX, schema->kept_level, cells[INDEX_KEPT_LEVEL]);
            schema->lost = cell_merge(INSTR_SUM, schema->lost, cells[INDEX_LOST]);
        }
    }
}

size_t catalog_row_count(const struct catalog_entry *entry)
{
    const struct table *index = entry->index;
    const int64_t *last = index->row_count ? table_row(index, index->row_count - 1) : NULL;
    return last ? last[INDEX_FIRST_ROW] + last[INDEX_ROWS] : 0;
}

void catalog_clear(struct catalog *catalog)
{
    for (size_t i = 0; i < catalog->count; i++) {
        table_destroy(catalog->entries[i].schema);
        table_destroy(catalog->entries[i].index);
        free(catalog->entries[i].widths);
    }
    free(catalog->entries);
    *catalog = (struct catalog){0};
}
