#include "store/rank_file.h"

#include "base/error.h"
#include "journal/reader.h"
#include "schema/core.h"
#include "store/liveness.h"
#include "store/memory.h"
#include "store/migrate.h"
#include "store/path.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Many times what the largest journal holds. */
#define MAX_CELLS ((size_t)1 << 27)

#define FIELD(name) #name, offsetof(struct rank_data, name)
const struct rank_field rank_fields[] = {
    {FIELD(run_key), true}, {FIELD(host), true}, {FIELD(state), true},   {FIELD(rank)},
    {FIELD(ranks)},         {FIELD(pid)},        {FIELD(start_unix_ns)}, {FIELD(wall_ns)},
    {FIELD(paused_ns)},     {FIELD(torn)},       {FIELD(next_flush_ns)}, {NULL},
};

struct table *rank_data_add(struct rank_data *data, struct table *table)
{
    data->tables = memory_reserve(data->tables, &data->table_capacity, data->table_count + 1,
                                  sizeof *data->tables);
    return data->tables[data->table_count++] = table;
}

struct table *rank_data_find(const struct rank_data *data, const char *name)
{
    for (size_t i = 0; i < data->table_count; i++)
        if (strcmp(data->tables[i]->name, name) == 0)
            return data->tables[i];
    return NULL;
}

struct table *rank_data_take(struct rank_data *data, const char *name)
{
    struct table *taken = rank_data_find(data, name);
    size_t kept = 0;
    for (size_t i = 0; i < data->table_count; i++)
        if (data->tables[i] != taken)
            data->tables[kept++] = data->tables[i];
    data->table_count = kept;
    return taken;
}

void rank_data_clear(struct rank_data *data)
{
    for (size_t i = 0; i < data->table_count; i++)
        table_destroy(data->tables[i]);
    free(data->tables);
    *data = (struct rank_data){0};
}

static struct table *convert_table(const struct instr_journal_table *source, const int64_t *strings)
{
    struct table *table = table_create(memory_format("%s/%s", source->plugin, source->name),
                                       source->description, source->columns, source->column_count);
    table->scope = source->scope;
    table->flags = source->flags & INSTR_LOG_TABLE;
    table->version = source->version;
    table->kept_level = source->kept_level;
    table->lost = source->lost;
    int64_t *cell = table_add_rows(table, source->row_count);
    const int64_t *given = source->cells;
    for (size_t row = 0; row < source->row_count; row++)
        for (size_t i = 0; i < source->column_count; i++, given++)
            *cell++ = table->columns[i].type == INSTR_STRING ? strings[*given] : *given;
    if (!(table->flags & INSTR_LOG_TABLE))
        table_fold(table); /* keys that differed in ticks may not in nanoseconds */
    return table;
}

static int load_journal(const char *path, struct rank_data *data, bool with_tables)
{
    struct instr_journal *journal;
    struct stat before = {0};
    stat(path, &before);
    int status = instr_journal_load(path, &journal);
    if (status < 0)
        return status;
    *data = (struct rank_data){.run_key = string_keep(journal->run_key),
                               .host = string_keep(journal->host),
                               .state = string_keep(journal->state),
                               .rank = journal->rank,
                               .ranks = journal->ranks,
                               .pid = journal->pid,
                               .start_unix_ns = journal->start_unix_ns,
                               .wall_ns = journal->wall_ns,
                               .paused_ns = journal->paused_ns,
                               .next_flush_ns = journal->next_flush_ns,
                               .torn = journal->torn};
    int64_t *strings = memory_array(journal->string_count, sizeof *strings);
    for (size_t i = 0; i < journal->string_count; i++)
        strings[i] = string_id(journal->strings[i]);
    for (size_t i = 0; with_tables && i < journal->table_count; i++) {
        struct table *table = convert_table(&journal->tables[i], strings);
        if (rank_data_find(data, table->name))
            table_destroy(table);
        else
            rank_data_add(data, table);
    }
    free(strings);
    if (journal->has_later_parts)
        data->unread = "the parts that a newer instr added cannot be read; use that one";
    bool has_no_end = strcmp(data->state, "killed") == 0;
    if (has_no_end && journal_is_live(path, &before, data)) {
        data->state = string_keep("running");
        data->torn = false;
    } else if (journal->is_damaged) {
        /* Its last readable flush is not where the rank ended. */
        data->state = has_no_end ? string_keep("truncated") : data->state;
        data->unread =
            memory_format("it is damaged, and only its first %.3g s can be read; copy it again",
                          (double)data->wall_ns / 1e9);
    }
    instr_journal_destroy(journal);
    if (strcmp(data->state, "running") == 0 && access(path, F_OK) != 0)
        return instr_fail(INSTR_ESYSTEM, "it was sealed while it was being read");
    return 0;
}

static int load_table(store *file, const char *name, struct rank_data *data, size_t *cells_left)
{
    dataset *set;
    int status = dataset_open(file, "", name, &set);
    if (status < 0)
        return status;
    size_t rows = dataset_row_count(set), columns = dataset_schema(set)->column_count;
    struct table *table = NULL;
    if (rows > *cells_left / columns)
        status = instr_fail(INSTR_EFORMAT, "it is damaged: %s claims %zu rows", name, rows);
    else
        status = dataset_read(set, 0, rows, &table);
    dataset_close(set);
    if (status == 0) {
        *cells_left -= rows * columns;
        rank_data_add(data, table);
    }
    return status;
}

static int load_sealed(store *file, struct rank_data *data, bool with_tables)
{
    if (strcmp(store_format(file), STORE_RANK_FILE) != 0)
        return instr_fail(INSTR_ESTATE, "it is a merged profile, not a rank file");
    for (const struct rank_field *field = rank_fields; field->name; field++) {
        void *value = (char *)data + field->offset;
        if ((field->is_text ? store_get_text(file, field->name, value)
                            : store_get_integer(file, field->name, value)) < 0)
            return INSTR_EFORMAT;
    }
    if (!with_tables)
        return 0;
    const char **names;
    size_t cells_left = MAX_CELLS;
    int status = store_list(file, "", &names);
    for (size_t i = 0; status == 0 && names[i]; i++)
        status = load_table(file, names[i], data, &cells_left);
    free(names);
    return status;
}

static int check_header(const struct rank_data *data)
{
    if (data->ranks < 1 || data->ranks > RANK_FILE_MAX_RANKS || data->rank < 0 ||
        data->rank >= data->ranks)
        return instr_fail(INSTR_EFORMAT, "it is damaged: it claims to be rank %lld of %lld",
                          (long long)data->rank, (long long)data->ranks);
    if (data->wall_ns < 0 || data->paused_ns < 0)
        return instr_fail(INSTR_EFORMAT, "it is damaged: its times are negative");
    return 0;
}

static int load(const char *path, struct rank_data *data, bool with_tables)
{
    *data = (struct rank_data){0};
    store *file = NULL;
    int status = path_has_suffix(path, JOURNAL_SUFFIX) ? load_journal(path, data, with_tables)
                                                       : store_open(path, &file);
    if (file)
        status = load_sealed(file, data, with_tables);
    store_close(file);
    if (status == 0)
        status = check_header(data);
    if (status < 0)
        rank_data_clear(data);
    return status;
}

int rank_data_load(const char *path, struct rank_data *data)
{
    int status = load(path, data, true);
    if (status == 0)
        migrate_rank(data);
    return status;
}

int rank_data_peek(const char *path, struct rank_data *data)
{
    return load(path, data, false);
}

bool rank_data_is_same_process(const struct rank_data *a, const struct rank_data *b)
{
    return a->run_key == b->run_key && a->host == b->host && a->rank == b->rank &&
           a->pid == b->pid && a->start_unix_ns == b->start_unix_ns;
}

static int store_all(const struct rank_data *data, store *file, table_completer complete_process)
{
    int status = 0;
    for (const struct rank_field *field = rank_fields; status == 0 && field->name; field++) {
        const void *value = (const char *)data + field->offset;
        status = field->is_text ? store_put_text(file, field->name, *(const char *const *)value)
                                : store_put_integer(file, field->name, *(const int64_t *)value);
    }
    struct table *process = complete_process ? rank_data_find(data, TABLE_CORE_PROCESS) : NULL;
    for (size_t i = 0; status == 0 && i < data->table_count; i++)
        if (data->tables[i] != process)
            status = store_write(file, "", data->tables[i]);
    if (status < 0 || !process)
        return status;
    status = complete_process(process);
    return status < 0 ? status : store_write(file, "", process);
}

int rank_data_write(const struct rank_data *data, const char *path,
                    table_completer complete_process)
{
    store *file;
    int status = store_create(path, STORE_RANK_FILE, &file);
    if (status == 0)
        status = store_all(data, file, complete_process);
    if (status == 0)
        return store_commit(file);
    store_close(file);
    return status;
}
