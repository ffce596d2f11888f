#include "merge/rollup.h"

#include "merge/tables.h"
#include "store/memory.h"
#include "store/row.h"

#include <stdlib.h>
#include <string.h>

enum { EVENT, ITEM, SELF, TOTAL };

struct side {
    struct table *rows;
    size_t *row_of; /* each item's row, if that row has it and the present event; else stale */
};

struct rollup {
    const struct table *stacks, *nodes;
    int64_t *chain; /* nodes that still need a row */
    struct side sides[ROLLUP_REDUCERS];
    size_t *parent_rows, capacity;
};

static const enum own_table schemas[ROLLUP_REDUCERS] = {TABLE_FUNCTION_COSTS, TABLE_NODE_COSTS};

void rollup_reducers_create(reducer *reducers[ROLLUP_REDUCERS], size_t first_turn)
{
    for (int i = 0; i < ROLLUP_REDUCERS; i++) {
        struct table *schema = own_table_create(schemas[i]);
        reducers[i] = reducer_create(schema, NULL, first_turn);
        table_destroy(schema);
    }
}

rollup *rollup_create(const struct table *stacks, const struct table *nodes)
{
    rollup *self = memory_array(1, sizeof *self);
    *self = (rollup){stacks, nodes, memory_array(nodes->row_count, sizeof *self->chain)};
    size_t items = nodes->row_count;
    for (size_t row = 0; row < nodes->row_count; row++)
        if ((size_t)table_cell(nodes, row, NODES_FUNCTION) >= items)
            items = table_cell(nodes, row, NODES_FUNCTION) + 1;
    for (int i = 0; i < ROLLUP_REDUCERS; i++)
        self->sides[i] =
            (struct side){own_table_create(schemas[i]), memory_array(items, sizeof items)};
    return self;
}

void rollup_destroy(rollup *self)
{
    if (!self)
        return;
    free(self->chain);
    free(self->parent_rows);
    for (int i = 0; i < ROLLUP_REDUCERS; i++) {
        table_destroy(self->sides[i].rows);
        free(self->sides[i].row_of);
    }
    free(self);
}

static void table_prefetch(const struct table *table, size_t accesses)
{
    memory_prefetch(table->cells, table->row_count * table->column_count * sizeof *table->cells,
                    accesses);
}

/* NULL if the item has no row for this event yet. */
static int64_t *find_row(const struct side *side, int64_t event, int64_t item)
{
    size_t row = side->row_of[item];
    int64_t *cells = row < side->rows->row_count ? table_row(side->rows, row) : NULL;
    return cells && cells[ITEM] == item && cells[EVENT] == event ? cells : NULL;
}

static int64_t *add_row(struct side *side, int64_t event, int64_t item)
{
    side->row_of[item] = side->rows->row_count;
    return memcpy(table_add_rows(side->rows, 1), (int64_t[]){event, item, 0, 0}, 4 * sizeof item);
}

/* A node's row comes after its parent's, and notes where that is. */
static int64_t *node_row(rollup *self, int64_t event, int64_t node)
{
    struct side *nodes = &self->sides[ROLLUP_NODES];
    size_t count = 0;
    for (int64_t at = node; !find_row(nodes, event, at);
         at = table_cell(self->nodes, at, NODES_PARENT)) {
        self->chain[count++] = at;
        if (!at)
            break;
    }
    while (count--) {
        int64_t at = self->chain[count];
        size_t row = nodes->rows->row_count;
        add_row(nodes, event, at);
        self->parent_rows = memory_reserve(self->parent_rows, &self->capacity, row + 1, sizeof row);
        self->parent_rows[row] = nodes->row_of[table_cell(self->nodes, at, NODES_PARENT)];
    }
    return table_row(nodes->rows, nodes->row_of[node]);
}

static void roll_up(rollup *self)
{
    struct side *functions = &self->sides[ROLLUP_FUNCTIONS];
    const struct table *rows = self->sides[ROLLUP_NODES].rows;
    for (size_t row = rows->row_count; row--;) {
        int64_t *cells = table_row(rows, row);
        cell_add(&cells[TOTAL], cells[SELF]);
        if (!cells[ITEM])
            continue;
        cell_add(&table_row(rows, self->parent_rows[row])[TOTAL], cells[TOTAL]);
        const int64_t *node = table_row(self->nodes, cells[ITEM]);
        int64_t *function = find_row(functions, cells[EVENT], node[NODES_FUNCTION]);
        function = function ? function : add_row(functions, cells[EVENT], node[NODES_FUNCTION]);
        cell_add(&function[SELF], cells[SELF]);
        cell_add(&function[TOTAL], node[NODES_RECURSIVE] ? 0 : cells[TOTAL]);
    }
}

/* Adds a column to the nodes' own cost: under each row's event, or under `as` for the rows of
 * `only`, which is 0 for a table without events. */
static void add_column(rollup *self, const struct table *rows, const char *name, int64_t only,
                       int64_t as)
{
    int event = typed_column(rows, "event", INSTR_STRING), wait = table_column(rows, "wait");
    int stack = typed_column(rows, "stack", INSTR_STACK), value = table_column(rows, name);
    int64_t idle = string_id(WAIT_IDLE);
    for (size_t row = 0; stack >= 0 && (as || event >= 0) && row < rows->row_count; row++) {
        int64_t cost = table_cell(rows, row, value), own = table_cell(rows, row, event);
        if (cost <= 0 || (only && own != only) || table_cell(rows, row, wait) == idle)
            continue;
        int64_t node = table_cell(self->stacks, table_cell(rows, row, stack), STACKS_NODE);
        cell_add(&node_row(self, as ? as : own, node)[SELF], cost);
    }
}

void rollup_add(rollup *self, const struct rank_samples *samples, int64_t rank,
                reducer *reducers[ROLLUP_REDUCERS])
{
    size_t count = samples->sampled->row_count;
    table_prefetch(self->stacks, count);
    table_prefetch(self->nodes, count);
    memory_prefetch(self->sides[ROLLUP_NODES].row_of, self->nodes->row_count * sizeof count, count);
    add_column(self, samples->sampled, "weight", 0, 0);
    size_t rows_of_events = self->sides[ROLLUP_NODES].rows->row_count;
    if (samples->time_event && table_rows(samples->blocked) > 0) {
        int64_t wall = string_id(WALL_TIME);
        add_column(self, samples->sampled, "weight", samples->time_event, wall);
        add_column(self, samples->sampled, "preempted_time", samples->time_event, wall);
        add_column(self, samples->blocked, "time", 0, wall);
    }
    roll_up(self);
    self->sides[ROLLUP_NODES].rows->row_count = rows_of_events;
    /* Where events alternate, an item has several rows, which the reducer adds up. */
    for (int i = 0; i < ROLLUP_REDUCERS; i++) {
        reducer_add(reducers[i], self->sides[i].rows, rank);
        self->sides[i].rows->row_count = 0;
    }
}
