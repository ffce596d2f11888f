#include "merge/reparent.h"

#include "merge/tables.h"
#include "schema/sampler.h"
#include "store/memory.h"
#include "store/row.h"
#include "store/search.h"

#include <math.h>
#include <stdlib.h>

/* No row keeps much more than one such part of its thread's samples. */
enum { PARTS_OF_A_THREAD = 100 };

/* Amounts, found by a key. */
struct tally {
    struct keyset keys;
    double *amounts;
    size_t capacity;
};

/* A sample of the first thread. */
struct moment {
    int64_t time, opener;
};

struct reparenter {
    const struct table *reparentings;
    int64_t *first_rows; /* by stack: its first row of `reparentings`, plus 1; or 0 */
    int64_t *openers;    /* by stack: the one that it is under, or 0 */
    size_t stack_count;

    struct moment *moments;
    size_t moment_count;
    struct tally times; /* by opener */
    struct tally votes; /* by body and opener */
};

static double *tally_at(struct tally *self, const int64_t *key)
{
    size_t known = self->keys.count, number = keyset_add(&self->keys, key);
    self->amounts = memory_reserve(self->amounts, &self->capacity, number + 1, sizeof(double));
    if (number == known)
        self->amounts[number] = 0;
    return &self->amounts[number];
}

static void tally_clear(struct tally *self)
{
    keyset_clear(&self->keys);
    free(self->amounts);
    *self = (struct tally){self->keys};
}

struct table *reparent_table_create(void)
{
    static const instr_column columns[] = {{"from"}, {"opener"}, {"to"}, {"body"}};
    return TABLE_CREATE("", "", columns);
}

static void divide_row(struct table *table, size_t row, int64_t parts)
{
    size_t keys = table_key_count(table);
    for (; parts > 1; parts--) {
        int64_t *part = table_add_rows(table, 1), *rest = table_row(table, row);
        for (size_t i = 0; i < table->column_count; i++) {
            bool is_sum =
                i >= keys && column_rule(&table->columns[i]) == INSTR_SUM && cell_is_known(rest[i]);
            part[i] = is_sum ? rest[i] / parts : rest[i];
            rest[i] -= is_sum ? part[i] : 0;
        }
    }
}

void reparent_divide_rows(struct rank_data *data, bool (*is_workers)(int64_t stack, void *user),
                          void *user)
{
    static const char *const names[] = {TABLE_SAMPLER_PROFILE, TABLE_SAMPLER_BLOCKED, NULL};
    for (const char *const *name = names; *name; name++) {
        struct table *table = rank_data_find(data, *name);
        int thread = table_column(table, "thread"), samples = table_column(table, "samples");
        int stack = typed_column(table, "stack", INSTR_STACK);
        struct tally totals = {{.width = 1}};
        size_t count = table_rows(table);
        for (size_t row = 0; row < count; row++)
            *tally_at(&totals, &(int64_t){table_cell(table, row, thread)}) +=
                fmax((double)table_cell(table, row, samples), 0);
        for (size_t row = 0; row < count; row++) {
            double own = (double)table_cell(table, row, samples);
            double all = *tally_at(&totals, &(int64_t){table_cell(table, row, thread)});
            double parts = own > 0 ? fmin(own, own * PARTS_OF_A_THREAD / all) : 0;
            if (parts >= 2 && is_workers(table_cell(table, row, stack), user))
                divide_row(table, row, (int64_t)parts);
        }
        tally_clear(&totals);
    }
}

reparenter *reparenter_create(const struct table *reparentings, const struct table *stacks)
{
    reparenter *self = memory_array(1, sizeof *self);
    size_t count = reparentings->row_count ? stacks->row_count : 0;
    *self = (struct reparenter){reparentings,
                                memory_array(count, sizeof(int64_t)),
                                memory_array(count, sizeof(int64_t)),
                                count,
                                .times = {{.width = 1}},
                                .votes = {{.width = 2}}};
    for (size_t row = reparentings->row_count; row--;) {
        const int64_t *cells = table_row(reparentings, row);
        self->first_rows[cells[REPARENT_FROM]] = (int64_t)row + 1;
        self->openers[cells[REPARENT_OPENER]] = cells[REPARENT_OPENER];
    }
    for (size_t stack = 1; stack < count; stack++)
        if (!self->openers[stack])
            self->openers[stack] = self->openers[table_cell(stacks, stack, STACKS_PARENT)];
    return self;
}

static void forget_rank(reparenter *self)
{
    free(self->moments);
    self->moments = NULL;
    self->moment_count = 0;
    tally_clear(&self->times);
    tally_clear(&self->votes);
}

void reparenter_destroy(reparenter *self)
{
    forget_rank(self);
    free(self->first_rows);
    free(self->openers);
    free(self);
}

static int64_t final_stack(const struct paths_map *map, struct row row)
{
    uint64_t stack = (uint64_t)row_cell(row, "stack");
    return stack < map->stack_count ? map->stacks[stack] : 0;
}

static int compare_moments(const void *left, const void *right)
{
    const struct moment *a = left, *b = right;
    if (a->time != b->time)
        return a->time < b->time ? -1 : 1;
    return (a->opener > b->opener) - (a->opener < b->opener);
}

/* Where the first thread's nearest sample was. */
static int64_t opener_at(const reparenter *self, int64_t time)
{
    size_t low = PARTITION_POINT(i, self->moment_count, self->moments[i].time < time);
    if (low && (low == self->moment_count || (double)time - (double)self->moments[low - 1].time <
                                                 (double)self->moments[low].time - (double)time))
        low--;
    return self->moment_count ? self->moments[low].opener : 0;
}

void reparenter_begin_rank(reparenter *self, const struct rank_data *data,
                           const struct paths_map *map)
{
    if (!self->stack_count)
        return;
    forget_rank(self);
    const struct table *log = rank_data_find(data, TABLE_SAMPLER_SAMPLES);
    const struct table *logs[] = {log, rank_data_find(data, TABLE_SAMPLER_BLOCKED_SAMPLES)};
    const struct table *sums[] = {rank_data_find(data, TABLE_SAMPLER_PROFILE),
                                  rank_data_find(data, TABLE_SAMPLER_BLOCKED)};
    for (int i = 0; i < 2; i++) {
        EACH_ROW (row, logs[i])
            if (row_cell(row, "thread") == 0)
                *APPEND(self->moments, self->moment_count) =
                    (struct moment){row_cell(row, "time"), self->openers[final_stack(map, row)]};
        EACH_ROW (row, sums[i])
            *tally_at(&self->times, &self->openers[final_stack(map, row)]) +=
                fmax((double)row_cell(row, "samples"), 0);
    }
    if (self->moment_count)
        qsort(self->moments, self->moment_count, sizeof *self->moments, compare_moments);
    EACH_ROW (row, log) {
        int64_t first = self->first_rows[final_stack(map, row)];
        if (first)
            ++*tally_at(&self->votes,
                        (int64_t[]){table_cell(self->reparentings, first - 1, REPARENT_BODY),
                                    opener_at(self, row_cell(row, "time"))});
    }
}

/* Gives a row to the opener that is furthest behind its share. Shares follow the votes, and the
 * openers' own time has one vote in all. `given` is by event, thread, body and opener. */
static int64_t choose(reparenter *self, struct tally *given, struct row row, size_t first,
                      size_t end)
{
    int64_t key[] = {row_cell(row, "event"), row_cell(row, "thread"),
                     table_cell(self->reparentings, first, REPARENT_BODY), 0};
    double amount = fmax((double)row_cell(row, "samples"), 1), all = amount, time = 0, votes = 1;
    for (size_t i = first; i < end; i++) {
        key[3] = table_cell(self->reparentings, i, REPARENT_OPENER);
        all += *tally_at(given, key);
        time += *tally_at(&self->times, &key[3]);
        votes += *tally_at(&self->votes, &key[2]);
    }
    size_t best = first;
    double most = -INFINITY;
    for (size_t i = first; i < end; i++) {
        key[3] = table_cell(self->reparentings, i, REPARENT_OPENER);
        double own = *tally_at(&self->votes, &key[2]) +
                     (time > 0 ? *tally_at(&self->times, &key[3]) / time : 0);
        double behind = all * own / votes - *tally_at(given, key);
        if (behind > most) {
            most = behind;
            best = i;
        }
    }
    key[3] = table_cell(self->reparentings, best, REPARENT_OPENER);
    *tally_at(given, key) += amount;
    return table_cell(self->reparentings, best, REPARENT_TO);
}

static int64_t reparenting(reparenter *self, struct tally *given, struct row row, int64_t stack)
{
    const struct table *reparentings = self->reparentings;
    size_t first = (size_t)self->first_rows[stack] - 1, end = first;
    int64_t open = row.table->flags & INSTR_LOG_TABLE ? opener_at(self, row_cell(row, "time")) : 0;
    for (; end < reparentings->row_count && table_cell(reparentings, end, REPARENT_FROM) == stack;
         end++)
        if (table_cell(reparentings, end, REPARENT_OPENER) == open)
            return table_cell(reparentings, end, REPARENT_TO);
    return end == first + 1 ? table_cell(reparentings, first, REPARENT_TO)
                            : choose(self, given, row, first, end);
}

void reparenter_apply(reparenter *self, struct table *rows)
{
    struct tally given = {{.width = 4}};
    for (size_t column = 0; self->stack_count && column < rows->column_count; column++)
        for (size_t row = 0; rows->columns[column].type == INSTR_STACK && row < rows->row_count;
             row++) {
            int64_t *cell = &table_row(rows, row)[column];
            if (self->first_rows[*cell])
                *cell = reparenting(self, &given, (struct row){rows, row}, *cell);
        }
    tally_clear(&given);
}
