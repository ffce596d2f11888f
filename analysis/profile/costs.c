#include "profile/private.h"
#include "store/keyset.h"
#include "store/memory.h"
#include "store/row.h"

#include <stdlib.h>
#include <string.h>

struct gathering {
    const struct profile_code *code;
    const struct profile_selection *selection;
    const char *column;
    int64_t event;
    int64_t *stack_self;
    bool is_measured;
    bool has_gaps; /* a row with samples lacks the value */
};

const char *profile_time_event(profile *self)
{
    const struct table *events = profile_totals(self, "sampler/events");
    ptrdiff_t row = table_find(events, table_column(events, "is_time"), 1);
    return row < 0 ? NULL : table_text(events, row, table_column(events, "event"));
}

static const struct profile_function *function_of_stack(const struct profile_code *code,
                                                        size_t stack)
{
    return &code->functions[code->nodes[code->stacks[stack].node].function];
}

/* Time that was not sampled may lie on either side. */
static bool is_where(const struct gathering *self, int64_t stack, int64_t mpi_function)
{
    if (self->selection->where != PROFILE_OUTSIDE_MPI)
        return self->selection->where == PROFILE_ANYWHERE || mpi_function > 0;
    const struct profile_function *function = function_of_stack(self->code, stack);
    return mpi_function <= 0 &&
           !(function->kind == PROFILE_MARKER && (strcmp(function->name, MARKER_KERNEL) == 0 ||
                                                  strcmp(function->name, MARKER_UNSAMPLED) == 0));
}

static void gather(struct gathering *self, const struct table *rows)
{
    const struct profile_selection *selection = self->selection;
    int event = table_column(rows, "event"), stack = typed_column(rows, "stack", INSTR_STACK);
    int call = table_column(rows, "mpi_function");
    int thread = selection->thread == PROFILE_ALL ? -1 : table_column(rows, "thread");
    int value = table_column(rows, self->column), samples = table_column(rows, "samples");
    for (size_t row = 0; stack >= 0 && row < table_rows(rows); row++) {
        if (table_cell(rows, row, event) != self->event ||
            (thread >= 0 && table_cell(rows, row, thread) != selection->thread))
            continue;
        if (table_cell(rows, row, value) == INSTR_NOT_MEASURED) {
            self->has_gaps |= table_cell(rows, row, samples) > 0;
            continue;
        }
        self->is_measured = true;
        if (is_where(self, table_cell(rows, row, stack), table_cell(rows, row, call)))
            cell_add(&self->stack_self[table_cell(rows, row, stack)], table_cell(rows, row, value));
    }
}

struct folding {
    struct keyset keys; /* all but the first, "rank" */
    struct table *sums;
};

static int fold_rank(const struct table *rows, int rank, void *user)
{
    (void)rank;
    struct folding *self = user;
    for (size_t row = 0; row < rows->row_count; row++) {
        const int64_t *cells = table_row(rows, row);
        size_t number = keyset_add(&self->keys, cells + 1);
        if (number == self->sums->row_count)
            table_append(self->sums, cells);
        else
            table_merge_row(self->sums, number, cells, self->keys.width + 1);
    }
    return 0;
}

/* Reads every rank's rows, so the result is kept for the next thread, column or event. */
static const struct table *samples_by_thread(profile *self)
{
    const struct table *schema = profile_schema(self, SAMPLED_TABLE);
    if (!self->thread_samples && schema && table_key_count(schema)) {
        self->thread_samples = table_create_like(schema);
        struct folding folding = {{.width = table_key_count(schema) - 1}, self->thread_samples};
        profile_each_rank(self, SAMPLED_TABLE, fold_rank, &folding);
        keyset_clear(&folding.keys);
    }
    return self->thread_samples;
}

/* Whether a gap in the totals is a sum too large to store: the costliest path must not read 0. */
static bool has_overflowed(const struct gathering *self, const struct summary *summary)
{
    const struct table *totals = summary ? summary->totals : NULL;
    int value = table_column(totals, self->column), event = table_column(totals, "event");
    for (size_t row = 0; value >= 0 && row < table_rows(totals); row++)
        if (table_cell(totals, row, event) == self->event &&
            table_cell(totals, row, value) == INSTR_NOT_MEASURED &&
            summary_spread(summary, row, value)->ranks > 0)
            return true;
    return false;
}

static void lay_over_tree(struct profile_costs *costs, const struct profile_code *code)
{
    costs->node_self = memory_array(code->node_count, sizeof(int64_t));
    costs->node_total = memory_array(code->node_count, sizeof(int64_t));
    costs->function_self = memory_array(code->function_count, sizeof(int64_t));
    costs->function_total = memory_array(code->function_count, sizeof(int64_t));
    for (size_t stack = 0; stack < code->stack_count; stack++)
        cell_add(&costs->node_self[code->stacks[stack].node], costs->stack_self[stack]);
    for (size_t i = code->node_count; --i;) {
        const struct profile_node *node = &code->nodes[i];
        cell_add(&costs->node_total[i], costs->node_self[i]);
        cell_add(&costs->node_total[node->parent], costs->node_total[i]);
        cell_add(&costs->function_self[node->function], costs->node_self[i]);
        if (!node->recursive)
            cell_add(&costs->function_total[node->function], costs->node_total[i]);
    }
    cell_add(&costs->node_total[0], costs->node_self[0]);
    costs->total = costs->node_total[0];
}

static int by_falling_cost(const void *left, const void *right)
{
    const struct profile_line *a = left, *b = right;
    if (a->self != b->self)
        return a->self > b->self ? -1 : 1;
    if (a->at.function != b->at.function)
        return a->at.function < b->at.function ? -1 : 1;
    return a->at.line != b->at.line ? a->at.line - b->at.line : strcmp(a->at.file, b->at.file);
}

static void list_lines(struct profile_costs *costs, const struct profile_code *code)
{
    struct keyset known = {.width = 3};
    size_t capacity = 0;
    for (size_t stack = 1; stack < code->stack_count; stack++) {
        if (!costs->stack_self[stack])
            continue;
        size_t parent = code->stacks[stack].parent;
        bool is_call = function_of_stack(code, stack)->kind == PROFILE_MPI && parent;
        const struct profile_frame *at =
            code->locations[code->stacks[is_call ? parent : stack].location].frames;
        size_t number = keyset_add(&known, (int64_t[]){at->function, at->line, (intptr_t)at->file});
        costs->lines = memory_reserve(costs->lines, &capacity, known.count, sizeof *costs->lines);
        if (number == costs->line_count)
            costs->lines[costs->line_count++] = (struct profile_line){*at};
        cell_add(&costs->lines[number].self, costs->stack_self[stack]);
    }
    if (costs->lines)
        qsort(costs->lines, costs->line_count, sizeof *costs->lines, by_falling_cost);
    keyset_clear(&known);
}

struct profile_costs *profile_costs(profile *self, const struct profile_selection *selection)
{
    const struct profile_code *code = profile_code(self);
    struct gathering gathering = {
        code, selection, selection->column ? selection->column : "weight",
        string_id(selection->event ? selection->event : profile_time_event(self)),
        memory_array(code->stack_count, sizeof(int64_t))};
    if (selection->rank != PROFILE_ALL) {
        struct table *rows = profile_rank_table(self, SAMPLED_TABLE, selection->rank);
        gather(&gathering, rows);
        table_destroy(rows);
    } else if (selection->thread != PROFILE_ALL) {
        gather(&gathering, samples_by_thread(self));
    } else {
        gather(&gathering, profile_totals(self, SAMPLED_TABLE));
        if (gathering.is_measured && gathering.has_gaps)
            gathering.is_measured =
                !has_overflowed(&gathering, profile_summary(self, SAMPLED_TABLE));
    }
    if (!gathering.is_measured) {
        free(gathering.stack_self);
        return NULL;
    }
    struct profile_costs *costs = memory_array(1, sizeof *costs);
    costs->stack_self = gathering.stack_self;
    lay_over_tree(costs, code);
    list_lines(costs, code);
    if (costs->total != CELL_TOO_LARGE)
        return costs;
    profile_costs_destroy(costs);
    return NULL;
}

void profile_costs_destroy(struct profile_costs *costs)
{
    if (!costs)
        return;
    free(costs->stack_self);
    free(costs->node_self);
    free(costs->node_total);
    free(costs->function_self);
    free(costs->function_total);
    free(costs->lines);
    free(costs);
}
