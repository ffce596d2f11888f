#include "profile/private.h"
#include "schema/sampler.h"
#include "store/keyset.h"
#include "store/memory.h"
#include "store/row.h"

#include <stdlib.h>
#include <string.h>

struct gathering {
    const struct profile_code *code;
    const struct profile_selection *selection;
    int64_t event;
    int64_t *stack_self;
    bool is_measured;
    bool has_gaps; /* a row with samples lacks the value */
};

const char *profile_time_event(profile *self)
{
    int64_t event = time_event_of(profile_totals(self, TABLE_SAMPLER_EVENTS));
    return event ? string_text(event) : NULL;
}

static const char *reason_in(profile *self, const char *column)
{
    return row_text(row_where(profile_totals(self, TABLE_SAMPLER_EVENTS), "is_time", 1), column);
}

const char *profile_kernel_reason(profile *self)
{
    return reason_in(self, "kernel_reason");
}

const char *profile_blocked_reason(profile *self)
{
    return reason_in(self, "blocked_reason");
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

static void gather(struct gathering *self, const struct table *rows, const char *column)
{
    const struct profile_selection *selection = self->selection;
    int event = table_column(rows, "event"), stack = typed_column(rows, "stack", INSTR_STACK);
    int call = table_column(rows, "mpi_function");
    int thread = selection->thread == PROFILE_ALL ? -1 : table_column(rows, "thread");
    int value = table_column(rows, column), samples = table_column(rows, "samples");
    int wait = selection->thread == PROFILE_ALL ? table_column(rows, "wait") : -1;
    int64_t idle = string_id(WAIT_IDLE);
    for (size_t row = 0; stack >= 0 && row < table_rows(rows); row++) {
        if ((event >= 0 && table_cell(rows, row, event) != self->event) ||
            table_cell(rows, row, wait) == idle ||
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
static const struct table *rows_by_thread(profile *self, const char *name)
{
    const struct table *schema = profile_schema(self, name);
    struct table **kept = &self->by_thread[strcmp(name, TABLE_SAMPLER_BLOCKED) == 0];
    if (!*kept && schema && table_key_count(schema)) {
        *kept = table_create_like(schema);
        struct folding folding = {{.width = table_key_count(schema) - 1}, *kept};
        profile_each_rank(self, name, fold_rank, &folding);
        keyset_clear(&folding.keys);
    }
    return *kept;
}

/* Whether a gap in the totals is a sum too large to store: the costliest path must not read 0. */
static bool has_overflowed(const struct gathering *self, const struct summary *summary,
                           const char *column)
{
    const struct table *totals = summary ? summary->totals : NULL;
    int value = table_column(totals, column), event = table_column(totals, "event");
    for (size_t row = 0; value >= 0 && row < table_rows(totals); row++)
        if (table_cell(totals, row, event) == self->event &&
            table_cell(totals, row, value) == INSTR_NOT_MEASURED &&
            summary_spread(summary, row, value)->ranks > 0)
            return true;
    return false;
}

static void lay_over_tree(struct profile_costs *costs, const struct profile_code *code,
                          const uint32_t *targets)
{
    costs->node_self = memory_array(code->node_count, sizeof(int64_t));
    costs->node_total = memory_array(code->node_count, sizeof(int64_t));
    costs->function_self = memory_array(code->function_count, sizeof(int64_t));
    costs->function_total = memory_array(code->function_count, sizeof(int64_t));
    for (size_t stack = 0; stack < code->stack_count; stack++) {
        uint32_t node = code->stacks[stack].node;
        cell_add(&costs->node_self[targets ? targets[node] : node], costs->stack_self[stack]);
    }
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

/* Adds the NULL-ended columns of a table. Returns whether any of that was measured. */
static bool gather_table(profile *self, struct gathering *gathering, const char *name,
                         const char *const *columns)
{
    const struct profile_selection *selection = gathering->selection;
    struct table *of_rank =
        selection->rank == PROFILE_ALL ? NULL : profile_rank_table(self, name, selection->rank);
    bool is_total = selection->rank == PROFILE_ALL && selection->thread == PROFILE_ALL;
    const struct table *rows = selection->rank != PROFILE_ALL ? of_rank
                               : is_total                     ? profile_totals(self, name)
                                                              : rows_by_thread(self, name);
    gathering->is_measured = gathering->has_gaps = false;
    for (const char *const *column = columns; *column; column++)
        gather(gathering, rows, *column);
    table_destroy(of_rank);
    return gathering->is_measured &&
           !(is_total && gathering->has_gaps &&
             has_overflowed(gathering, profile_summary(self, name), *columns));
}

static bool gather_selection(profile *self, struct gathering *gathering)
{
    const char *column = gathering->selection->column ? gathering->selection->column : "weight";
    bool is_wall = strcmp(column, PROFILE_WALL) == 0;
    if (!gathering->event || (strcmp(column, "kernel_time") == 0 && *profile_kernel_reason(self)))
        return false;
    if (!is_wall && strcmp(column, PROFILE_BLOCKED) != 0)
        return gather_table(self, gathering, TABLE_SAMPLER_PROFILE,
                            (const char *const[]){column, NULL});
    if (*profile_blocked_reason(self))
        return false;
    bool has_blocked =
        gather_table(self, gathering, TABLE_SAMPLER_BLOCKED, (const char *const[]){"time", NULL});
    return is_wall ? profile_schema(self, TABLE_SAMPLER_BLOCKED) &&
                         gather_table(self, gathering, TABLE_SAMPLER_PROFILE,
                                      (const char *const[]){"weight", "preempted_time", NULL})
                   : has_blocked;
}

struct profile_costs *profile_costs(profile *self, const struct profile_selection *selection)
{
    const struct profile_code *code = profile_code(self);
    struct gathering gathering = {
        code, selection, string_id(selection->event ? selection->event : profile_time_event(self)),
        memory_array(code->stack_count, sizeof(int64_t))};
    if (!gather_selection(self, &gathering)) {
        free(gathering.stack_self);
        return NULL;
    }
    struct profile_costs *costs = memory_array(1, sizeof *costs);
    costs->stack_self = gathering.stack_self;
    lay_over_tree(costs, code, NULL);
    if (costs->total != CELL_TOO_LARGE)
        return costs;
    profile_costs_destroy(costs);
    return NULL;
}

struct profile_costs *profile_costs_moved(profile *self, const struct profile_costs *costs,
                                          const uint32_t *targets)
{
    if (!costs)
        return NULL;
    const struct profile_code *code = profile_code(self);
    struct profile_costs *moved = memory_array(1, sizeof *moved);
    moved->stack_self = memcpy(memory_array(code->stack_count, sizeof(int64_t)), costs->stack_self,
                               code->stack_count * sizeof(int64_t));
    lay_over_tree(moved, code, targets);
    return moved;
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
    free(costs);
}
