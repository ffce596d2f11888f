#include "merge/rollup.h"

#include "merge/tables.h"
#include "store/memory.h"

#include <stdlib.h>

enum { EVENT, ITEM, SELF, TOTAL };

struct side {
    struct table *rows;
    size_t *row_of; /* each item's row, if that row has it and the present event; else stale */
};

struct rollup {
    const struct table *stacks, *nodes;
    struct side sides[ROLLUP_LEDGERS];
};

static const enum own_table schemas[ROLLUP_LEDGERS] = {TABLE_FUNCTION_COSTS, TABLE_NODE_COSTS};

void rollup_ledgers_create(ledger *ledgers[ROLLUP_LEDGERS], size_t first_turn)
{
    for (int i = 0; i < ROLLUP_LEDGERS; i++) {
        struct table *schema = own_table_create(schemas[i]);
        ledgers[i] = ledger_create(schema, NULL, first_turn);
        table_destroy(schema);
    }
}

rollup *rollup_create(const struct table *stacks, const struct table *nodes)
{
    rollup *self = memory_array(1, sizeof *self);
    *self = (rollup){stacks, nodes};
    size_t items = nodes->row_count;
    for (size_t row = 0; row < nodes->row_count; row++)
        if ((size_t)table_cell(nodes, row, NODES_FUNCTION) >= items)
            items = table_cell(nodes, row, NODES_FUNCTION) + 1;
    for (int i = 0; i < ROLLUP_LEDGERS; i++)
        self->sides[i] =
            (struct side){own_table_create(schemas[i]), memory_array(items, sizeof items)};
    return self;
}

void rollup_destroy(rollup *self)
{
    for (int i = 0; self && i < ROLLUP_LEDGERS; i++) {
        table_destroy(self->sides[i].rows);
        free(self->sides[i].row_of);
    }
    free(self);
}

static inline void charge(struct side *side, int64_t event, int64_t item, int column,
                          uint64_t weight)
{
    size_t row = side->row_of[item];
    if (row >= side->rows->row_count || table_row(side->rows, row)[ITEM] != item ||
        table_row(side->rows, row)[EVENT] != event) {
        row = side->row_of[item] = side->rows->row_count;
        table_append(side->rows, (int64_t[]){event, item, 0, 0});
    }
    int64_t *cell = &table_row(side->rows, row)[column];
    *cell = (int64_t)((uint64_t)*cell + weight);
}

static void charge_path(rollup *self, int64_t event, int64_t node, int64_t weight)
{
    struct side *functions = &self->sides[ROLLUP_FUNCTIONS], *nodes = &self->sides[ROLLUP_NODES];
    charge(nodes, event, node, SELF, weight);
    if (node)
        charge(functions, event, table_cell(self->nodes, node, NODES_FUNCTION), SELF, weight);
    for (; node; node = table_cell(self->nodes, node, NODES_PARENT)) {
        charge(nodes, event, node, TOTAL, weight);
        if (!table_cell(self->nodes, node, NODES_RECURSIVE))
            charge(functions, event, table_cell(self->nodes, node, NODES_FUNCTION), TOTAL, weight);
    }
    charge(nodes, event, 0, TOTAL, weight);
}

void rollup_add(rollup *self, const struct table *samples, int64_t rank,
                ledger *ledgers[ROLLUP_LEDGERS])
{
    int event = typed_column(samples, "event", INSTR_STRING);
    int stack = typed_column(samples, "stack", INSTR_STACK),
        weight = table_column(samples, "weight");
    for (size_t row = 0; event >= 0 && stack >= 0 && row < samples->row_count; row++) {
        const int64_t *cells = table_row(samples, row);
        if (table_cell(samples, row, weight) > 0)
            charge_path(self, cells[event], table_cell(self->stacks, cells[stack], STACKS_NODE),
                        cells[weight]);
    }
    /* Where events alternate, an item has several rows, which the ledger adds up. */
    for (int i = 0; i < ROLLUP_LEDGERS; i++) {
        ledger_add(ledgers[i], self->sides[i].rows, rank);
        self->sides[i].rows->row_count = 0;
    }
}
