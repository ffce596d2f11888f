/* Tables and summaries, read when first asked for. */
#include "base/error.h"
#include "merge/reducer.h"
#include "profile/private.h"
#include "store/memory.h"

#include <stdlib.h>
#include <string.h>

static struct cached_table *cached_table_for(profile *self, const char *name)
{
    for (struct cached_table *cached = self->cache; cached; cached = cached->next)
        if (strcmp(cached->name, name) == 0)
            return cached;
    struct cached_table *cached = memory_array(1, sizeof *cached);
    *cached = (struct cached_table){string_keep(name), .next = self->cache};
    return self->cache = cached;
}

void profile_clear_cache(profile *self)
{
    for (struct cached_table *cached; (cached = self->cache); free(cached)) {
        self->cache = cached->next;
        dataset_close(cached->dataset);
        table_destroy(cached->whole);
        table_destroy(cached->index);
        table_destroy(cached->totals);
        summary_destroy(cached->summary);
    }
}

struct table *profile_read_own(profile *self, enum own_table which, const char *prefix,
                               const char *name)
{
    struct table *expected = own_table_create(which), *table;
    name = name ? name : expected->name;
    int status = store_read(self->file, prefix, name, &table);
    for (size_t i = 0; status == 0 && i < own_table_required_columns(which); i++)
        if (typed_column(table, expected->columns[i].name, expected->columns[i].type) != (int)i)
            status = instr_fail(INSTR_EFORMAT, "it is damaged: %s%s lacks columns", prefix, name);
    table_destroy(expected);
    if (profile_check(self,
                      status == INSTR_EUNKNOWN && which != TABLE_INDEX ? INSTR_EFORMAT : status))
        return table;
    table_destroy(table);
    return NULL;
}

/* Callers index arrays with these cells, whatever the file holds. */
static struct table *confine_references(profile *self, struct table *table)
{
    for (size_t i = 0; table && i < table->column_count; i++) {
        int type = table->columns[i].type;
        if (type != INSTR_STACK && type != INSTR_ADDRESS)
            continue;
        const struct profile_code *code = profile_code(self);
        size_t count = type == INSTR_STACK ? code->stack_count : code->location_count;
        for (size_t row = 0; row < table->row_count; row++)
            if ((size_t)table_row(table, row)[i] >= count)
                table_row(table, row)[i] = 0;
    }
    return table;
}

const char *const *profile_table_names(profile *self)
{
    if (self->names)
        return self->names;
    profile_check(self, store_list(self->file, "", &self->names));
    size_t kept = 0;
    for (size_t i = 0; self->names[i]; i++)
        if (!is_in_own_group(self->names[i]))
            self->names[kept++] = self->names[i];
    self->names[kept] = NULL;
    return self->names;
}

static dataset *dataset_of(profile *self, struct cached_table *cached)
{
    if (!cached->tried_dataset)
        profile_check(self, dataset_open(self->file, "", cached->name, &cached->dataset));
    cached->tried_dataset = true;
    return cached->dataset;
}

const struct table *profile_schema(profile *self, const char *name)
{
    struct cached_table *cached = cached_table_for(self, name);
    return dataset_of(self, cached) ? dataset_schema(cached->dataset) : cached->whole;
}

int64_t profile_row_count(profile *self, const char *name)
{
    struct cached_table *cached = cached_table_for(self, name);
    return (int64_t)(dataset_of(self, cached) ? dataset_row_count(cached->dataset)
                                              : table_rows(cached->whole));
}

static struct table *read_rows(profile *self, dataset *set, size_t first, size_t count)
{
    struct table *rows;
    profile_check(self, dataset_read(set, first, count, &rows));
    return confine_references(self, rows);
}

const struct table *profile_table(profile *self, const char *name)
{
    struct cached_table *cached = cached_table_for(self, name);
    if (!cached->whole && dataset_of(self, cached))
        cached->whole = read_rows(self, cached->dataset, 0, dataset_row_count(cached->dataset));
    return cached->whole;
}

static const struct table *index_of(profile *self, struct cached_table *cached)
{
    if (!cached->tried_index && dataset_of(self, cached))
        cached->index = profile_read_own(self, TABLE_INDEX, INDEX_PREFIX, cached->name);
    cached->tried_index = true;
    return cached->index;
}

static struct table *read_part(profile *self, struct cached_table *cached, const int64_t *part)
{
    if (part[INDEX_RANK] < 0 || part[INDEX_RANK] >= self->run.ranks) {
        profile_check(self, instr_fail(INSTR_EFORMAT, "it is damaged: %s has no such rank as %lld",
                                       cached->name, (long long)part[INDEX_RANK]));
        return NULL;
    }
    struct table *rows = read_rows(self, cached->dataset, part[INDEX_FIRST_ROW], part[INDEX_ROWS]);
    if (rows) {
        rows->kept_level = (int)(part[INDEX_KEPT_LEVEL] & 127);
        rows->lost = part[INDEX_LOST];
    }
    return rows;
}

static int compare_rank(const void *rank, const void *part)
{
    int64_t a = *(const int *)rank, b = ((const int64_t *)part)[INDEX_RANK];
    return (a > b) - (a < b);
}

struct table *profile_rank_table(profile *self, const char *name, int rank)
{
    struct cached_table *cached = cached_table_for(self, name);
    const struct table *index = index_of(self, cached);
    const int64_t *part = table_rows(index)
                              ? bsearch(&rank, index->cells, index->row_count,
                                        index->column_count * sizeof *part, compare_rank)
                              : NULL;
    return part ? read_part(self, cached, part) : NULL;
}

int profile_each_rank(profile *self, const char *name, profile_visitor visit, void *user)
{
    struct cached_table *cached = cached_table_for(self, name);
    const struct table *index = index_of(self, cached);
    int result = 0;
    for (size_t row = 0; result == 0 && row < table_rows(index); row++) {
        struct table *rows = read_part(self, cached, table_row(index, row));
        result = rows ? visit(rows, (int)table_cell(index, row, INDEX_RANK), user) : INSTR_EFORMAT;
        table_destroy(rows);
    }
    return result;
}

const struct summary *profile_summary(profile *self, const char *name)
{
    struct cached_table *cached = cached_table_for(self, name);
    if (!cached->tried_summary &&
        profile_check(self, summary_read(self->file, name, &cached->summary)))
        confine_references(self, cached->summary->totals);
    cached->tried_summary = true;
    return cached->summary;
}

const struct table *profile_totals(profile *self, const char *name)
{
    struct cached_table *cached = cached_table_for(self, name);
    if (!cached->tried_totals &&
        profile_check(self, store_read(self->file, SUMMARY_TOTALS, name, &cached->totals)))
        confine_references(self, cached->totals);
    cached->tried_totals = true;
    return cached->totals;
}

struct regrouping {
    reducer *reducer;
    int thread;
};

static int regroup_rank(const struct table *rows, int rank, void *user)
{
    struct regrouping *self = user;
    int thread = self->thread == PROFILE_ALL ? -1 : table_column(rows, "thread");
    struct table *chosen = thread < 0 ? NULL : table_create_like(rows);
    for (size_t row = 0; chosen && row < rows->row_count; row++)
        if (table_cell(rows, row, thread) == self->thread)
            table_append(chosen, table_row(rows, row));
    reducer_add(self->reducer, chosen ? chosen : rows, rank);
    table_destroy(chosen);
    return 0;
}

struct summary *profile_regroup(profile *self, const char *name, const char *const *keys, int rank,
                                int thread)
{
    const struct table *schema = profile_schema(self, name);
    struct table *rows = rank == PROFILE_ALL ? NULL : profile_rank_table(self, name, rank);
    if (!schema || schema->flags & INSTR_LOG_TABLE || (rank != PROFILE_ALL && !rows)) {
        table_destroy(rows);
        return NULL;
    }
    struct regrouping regrouping = {reducer_create(rows ? rows : schema, keys, 0), thread};
    if (rows)
        regroup_rank(rows, rank, &regrouping);
    else
        profile_each_rank(self, name, regroup_rank, &regrouping);
    table_destroy(rows);
    return reducer_finish(regrouping.reducer);
}

int profile_store(profile *self, struct table *table)
{
    if (profile_schema(self, table->name)) {
        int status = instr_fail(INSTR_ESTATE, "the profile already has a table %s", table->name);
        table_destroy(table);
        return status;
    }
    cached_table_for(self, table->name)->whole = table;
    return self->is_uncommitted ? store_write(self->file, "", table) : 0;
}
