#include "session/table.h"

#include "base/error.h"
#include "base/heap.h"
#include "base/sized.h"
#include "catalog/descriptor.h"

#include <stdlib.h>
#include <string.h>

enum { DEFAULT_ROWS = 16384 };

static instr_table *tables[INSTR_MAX_TABLES];
static int table_count;

/* A table with its columns and their strings in one block, which lives as long as the process. */
static instr_table *copy_table(const instr_table_spec *spec, const instr_column *columns)
{
    const char **texts[2 + 3 * INSTR_MAX_COLUMNS];
    size_t text_count = 0, text_size = 0, columns_size = spec->column_count * sizeof *columns;
    instr_table_spec own = *spec;
    instr_column own_columns[INSTR_MAX_COLUMNS];
    memcpy(own_columns, columns, columns_size);
    texts[text_count++] = &own.name;
    texts[text_count++] = &own.description;
    for (uint32_t i = 0; i < spec->column_count; i++) {
        texts[text_count++] = &own_columns[i].name;
        texts[text_count++] = &own_columns[i].unit;
        texts[text_count++] = &own_columns[i].description;
    }
    for (size_t i = 0; i < text_count; i++)
        text_size += (*texts[i] ? strlen(*texts[i]) : 0) + 1;
    instr_table *table = calloc(1, sizeof *table + columns_size + text_size);
    if (!table)
        return NULL;
    char *at = (char *)(table + 1) + columns_size;
    for (size_t i = 0; i < text_count; i++) {
        char *end = stpcpy(at, *texts[i] ? *texts[i] : "");
        *texts[i] = at;
        at = end + 1;
    }
    table->spec = own;
    table->spec.columns = memcpy(table + 1, own_columns, columns_size);
    return table;
}

static int check_columns(const instr_table_spec *spec, const instr_column *columns)
{
    bool is_log = spec->flags & INSTR_LOG_TABLE;
    for (uint32_t i = 0; i < spec->column_count; i++) {
        const instr_column *column = &columns[i];
        if (!column->name || !*column->name || column->type > INSTR_RANK ||
            column->merge > INSTR_LAST)
            return instr_fail(INSTR_EINVAL,
                              "column %u lacks a name, or has an unknown type or "
                              "merge rule",
                              i);
        bool taken = (spec->scope == INSTR_PER_THREAD && !strcmp(column->name, "thread")) ||
                     (is_log && !strcmp(column->name, "level"));
        for (uint32_t before = 0; before < i; before++)
            taken |= !strcmp(column->name, columns[before].name);
        if (taken)
            return instr_fail(INSTR_EINVAL, "the column name '%s' is taken", column->name);
        if (!is_log && i > 0 && column->merge == INSTR_KEY && columns[i - 1].merge != INSTR_KEY)
            return instr_fail(INSTR_EINVAL, "the key '%s' must come before the values",
                              column->name);
        if (!is_log && column->type > INSTR_TIMESTAMP && column->merge == INSTR_SUM)
            return instr_fail(INSTR_EINVAL,
                              "'%s' is not a number and cannot be summed; make it "
                              "INSTR_KEY or INSTR_LAST",
                              column->name);
    }
    return 0;
}

static int check_spec(const char *plugin, const instr_table_spec *spec)
{
    if (!instr_is_identifier(spec->name))
        return instr_fail(INSTR_EINVAL, "its name must be made of letters, digits and '_'");
    if (!spec->columns || spec->column_count < 1 || spec->column_count > INSTR_MAX_COLUMNS ||
        spec->column_size < sizeof(char *) || spec->scope > INSTR_PER_NODE)
        return instr_fail(INSTR_EINVAL, "it needs INSTR_TABLE_OF, a scope, and 1 to %d columns",
                          INSTR_MAX_COLUMNS);
    for (int id = 0; id < table_count; id++)
        if (!strcmp(tables[id]->plugin, plugin) && !strcmp(tables[id]->spec.name, spec->name))
            return instr_fail(INSTR_EINVAL, "'%s' is declared twice", spec->name);
    if (table_count == INSTR_MAX_TABLES)
        return instr_fail(INSTR_ETOOMANY, "a rank has room for %d tables", INSTR_MAX_TABLES);
    return 0;
}

instr_table *instr_table_declare(const char *plugin, const instr_table_spec *given)
{
    instr_table_spec spec;
    instr_column columns[INSTR_MAX_COLUMNS];
    instr_copy_sized(&spec, sizeof spec, given, given->size);
    if (check_spec(plugin, &spec) != 0)
        return NULL;
    for (uint32_t i = 0; i < spec.column_count; i++)
        instr_copy_sized(&columns[i], sizeof *columns,
                         (const char *)spec.columns + i * spec.column_size, spec.column_size);
    if (check_columns(&spec, columns) != 0)
        return NULL;
    if (spec.max_rows == 0)
        spec.max_rows = DEFAULT_ROWS;
    instr_table *table = copy_table(&spec, columns);
    if (!table) {
        instr_fail(INSTR_ENOMEM, "out of memory");
        return NULL;
    }
    table->id = table_count;
    table->plugin = plugin;
    while (table->key_count < spec.column_count && columns[table->key_count].merge == INSTR_KEY)
        table->key_count++;
    /* Other tables' cells refer to the core's modules and stacks, so those must never fold. */
    table->outside_budget = strcmp(plugin, "core") == 0 && spec.scope != INSTR_PER_THREAD;
    pthread_mutex_init(&table->shared_lock, NULL);
    return tables[table_count++] = table;
}

void instr_tables_truncate(int count)
{
    table_count = count;
}

int instr_table_count(void)
{
    return table_count;
}

instr_table *instr_table_at(int id)
{
    return tables[id];
}

void *instr_table_part(instr_table *table, const instr_thread *thread, size_t size,
                       void (*prepare)(const instr_table *table, void *part))
{
    bool per_thread = table->spec.scope == INSTR_PER_THREAD;
    if (per_thread && !thread)
        return NULL;
    void **home = per_thread ? &instr_slot_of(thread)->table_state[table->id] : &table->shared_part;
    void *existing = __atomic_load_n(home, __ATOMIC_ACQUIRE);
    if (existing)
        return existing;
    struct instr_table_part *part = instr_pages_get(size);
    if (!part)
        return NULL;
    part->thread = per_thread ? thread->index : 0;
    if (prepare)
        prepare(table, part);
    if (!__atomic_compare_exchange_n(home, &existing, part, false, __ATOMIC_ACQ_REL,
                                     __ATOMIC_ACQUIRE)) {
        instr_pages_put(part, size);
        return existing;
    }
    part->next = __atomic_load_n(&table->parts, __ATOMIC_RELAXED);
    while (!__atomic_compare_exchange_n(&table->parts, &part->next, part, true, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED))
        continue;
    return part;
}

void instr_table_lock(instr_table *table)
{
    if (table->spec.scope != INSTR_PER_THREAD)
        pthread_mutex_lock(&table->shared_lock);
}

void instr_table_unlock(instr_table *table)
{
    if (table->spec.scope != INSTR_PER_THREAD)
        pthread_mutex_unlock(&table->shared_lock);
}
