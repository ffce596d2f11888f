/* Tables and summaries, read when first asked for. */
#include "base/error.h"
#include "merge/ledger.h"
#include "profile/private.h"
#include "store/memory.h"

#include <stdlib.h>
#include <string.h>

static struct shelf *shelf_for(profile *self, const char *name)
{
    for (struct shelf *shelf = self->shelves; shelf; shelf = shelf->next)
        if (strcmp(shelf->name, name) == 0)
            return shelf;
    struct shelf *shelf = memory_array(1, sizeof *shelf);
    *shelf = (struct shelf){string_keep(name), .next = self->shelves};
    return self->shelves = shelf;
}

void profile_clear_shelves(profile *self)
{
    for (struct shelf *shelf; (shelf = self->shelves); free(shelf)) {
        self->shelves = shelf->next;
        dataset_close(shelf->dataset);
        table_destroy(shelf->whole);
        table_destroy(shelf->index);
        table_destroy(shelf->totals);
        summary_destroy(shelf->summary);
    }
}

struct table *profile_read_own(profile *self, enum own_table which, const char *prefix,
                               const char *name)
{
    struct table *expected = own_table_create(which), *table;
    name = name ? name : expected->name;
    int status = store_read(self->file, prefix, name, &table);
    for (size_t i = 0; status == 0 && i < expected->column_count; i++)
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

static dataset *dataset_of(profile *self, struct shelf *shelf)
{
    if (!shelf->tried_dataset)
        profile_check(self, dataset_open(self->file, "", shelf->name, &shelf->dataset));
    shelf->tried_dataset = true;
    return shelf->dataset;
}

const struct table *profile_schema(profile *self, const char *name)
{
    struct shelf *shelf = shelf_for(self, name);
    return dataset_of(self, shelf) ? dataset_schema(shelf->dataset) : shelf->whole;
}

int64_t profile_row_count(profile *self, const char *name)
{
    struct shelf *shelf = shelf_for(self, name);
    return (int64_t)(dataset_of(self, shelf) ? dataset_row_count(shelf->dataset)
                                             : table_rows(shelf->whole));
}

static struct table *read_rows(profile *self, dataset *set, size_t first, size_t count)
{
    struct table *rows;
    profile_check(self, dataset_read(set, first, count, &rows));
    return confine_references(self, rows);
}

const struct table *profile_table(profile *self, const char *name)
{
    struct shelf *shelf = shelf_for(self, name);
    if (!shelf->whole && dataset_of(self, shelf))
        shelf->whole = read_rows(self, shelf->dataset, 0, dataset_row_count(shelf->dataset));
    return shelf->whole;
}

static const struct table *index_of(profile *self, struct shelf *shelf)
{
    if (!shelf->tried_index && dataset_of(self, shelf))
        shelf->index = profile_read_own(self, TABLE_INDEX, INDEX_PREFIX, shelf->name);
    shelf->tried_index = true;
    return shelf->index;
}

static struct table *read_part(profile *self, struct shelf *shelf, const int64_t *part)
{
    if (part[INDEX_RANK] < 0 || part[INDEX_RANK] >= self->run.ranks) {
        profile_check(self, instr_fail(INSTR_EFORMAT, "it is damaged: %s has no such rank as %lld",
                                       shelf->name, (long long)part[INDEX_RANK]));
        return NULL;
    }
    struct table *rows = read_rows(self, shelf->dataset, part[INDEX_FIRST_ROW], part[INDEX_ROWS]);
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
    struct shelf *shelf = shelf_for(self, name);
    const struct table *index = index_of(self, shelf);
    const int64_t *part = table_rows(index)
                              ? bsearch(&rank, index->cells, index->row_count,
                                        index->column_count * sizeof *part, compare_rank)
                              : NULL;
    return part ? read_part(self, shelf, part) : NULL;
}

int profile_each_rank(profile *self, const char *name, profile_visitor visit, void *user)
{
    struct shelf *shelf = shelf_for(self, name);
    const struct table *index = index_of(self, shelf);
    int result = 0;
    for (size_t row = 0; result == 0 && row < table_rows(index); row++) {
        struct table *rows = read_part(self, shelf, table_row(index, row));
        result = rows ? visit(rows, (int)table_cell(index, row, INDEX_RANK), user) : INSTR_EFORMAT;
        table_destroy(rows);
    }
    return result;
}

const struct summary *profile_summary(profile *self, const char *name)
{
    struct shelf *shelf = shelf_for(self, name);
    if (!shelf->tried_summary &&
        profile_check(self, summary_read(self->file, name, &shelf->summary)))
        confine_references(self, shelf->summary->totals);
    shelf->tried_summary = true;
    return shelf->summary;
}

const struct table *profile_totals(profile *self, const char *name)
{
    struct shelf *shelf = shelf_for(self, name);
    if (!shelf->tried_totals &&
        profile_check(self, store_read(self->file, SUMMARY_TOTALS, name, &shelf->totals)))
        confine_references(self, shelf->totals);
    shelf->tried_totals = true;
    return shelf->totals;
}

struct regrouping {
    ledger *ledger;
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
    ledger_add(self->ledger, chosen ? chosen : rows, rank);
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
    struct regrouping regrouping = {ledger_create(rows ? rows : schema, keys, 0), thread};
    if (rows)
        regroup_rank(rows, rank, &regrouping);
    else
        profile_each_rank(self, name, regroup_rank, &regrouping);
    table_destroy(rows);
    return ledger_finish(regrouping.ledger);
}

int profile_store(profile *self, struct table *table)
{
    if (profile_schema(self, table->name)) {
        int status = instr_fail(INSTR_ESTATE, "the profile already has a table %s", table->name);
        table_destroy(table);
        return status;
    }
    shelf_for(self, table->name)->whole = table;
    return self->is_uncommitted ? store_write(self->file, "", table) : 0;
}
