#include "store/summary.h"

#include "base/error.h"
#include "store/memory.h"

#include <stdlib.h>
#include <string.h>

#define SUMMARY_SPREAD "spread/"

/* After the keys and "column", in the order of struct spread. */
static const instr_column spread_columns[] = {
    {"ranks", INSTR_INTEGER, INSTR_LAST, 0, "", "how many ranks count"},
    {"sum", INSTR_INTEGER, INSTR_LAST, 0, "", "in the column's unit, like the next two"},
    {"min", INSTR_INTEGER, INSTR_LAST, 0, "", "the least on any rank"},
    {"max", INSTR_INTEGER, INSTR_LAST, 0, "", "the most on any rank"},
    {"min_rank", INSTR_RANK, INSTR_LAST, 0, "", "the lowest rank that has the least"},
    {"max_rank", INSTR_RANK, INSTR_LAST, 0, "", "the lowest rank that has the most"},
    {"mean", TABLE_REAL, INSTR_LAST, 0, "", "the sum divided by the ranks"},
    {"deviation", TABLE_REAL, INSTR_LAST, 0, "", "the population's standard deviation"},
};
enum { SPREAD_CELLS = sizeof spread_columns / sizeof *spread_columns };
_Static_assert(sizeof(struct spread) == SPREAD_CELLS * sizeof(int64_t), "a spread is copied whole");

void summary_destroy(struct summary *summary)
{
    if (!summary)
        return;
    table_destroy(summary->totals);
    free(summary->spreads);
    free(summary);
}

int summary_write(store *file, const struct summary *summary)
{
    const struct table *totals = summary->totals;
    size_t keys = table_key_count(totals);
    struct table *spread =
        table_create(totals->name, "How each total varies over ranks, their threads merged first",
                     totals->columns, keys);
    table_add_column(spread, &(instr_column){"column", INSTR_STRING, INSTR_KEY,
                                             .description = "the value that the row describes"});
    for (size_t i = 0; i < SPREAD_CELLS; i++)
        table_add_column(spread, &spread_columns[i]);

    for (size_t row = 0; row < totals->row_count; row++)
        for (size_t i = keys; i < totals->column_count; i++) {
            if (!column_is_numeric(&totals->columns[i]))
                continue;
            int64_t *cells = table_add_rows(spread, 1);
            memcpy(cells, table_row(totals, row), keys * sizeof *cells);
            cells[keys] = string_id(totals->columns[i].name);
            memcpy(cells + keys + 1, summary_spread(summary, row, (int)i), sizeof(struct spread));
        }
    int status = store_write(file, SUMMARY_TOTALS, totals);
    if (status == 0)
        status = store_write(file, SUMMARY_SPREAD, spread);
    table_destroy(spread);
    return status;
}

static bool take_spreads(struct summary *summary, const struct table *stored)
{
    const struct table *totals = summary->totals;
    size_t keys = table_key_count(totals), next = 0;
    if (stored->column_count < keys + 1 + SPREAD_CELLS)
        return false;
    summary->spreads =
        memory_array(totals->row_count, totals->column_count * sizeof(struct spread));
    for (size_t at = 0; at < totals->row_count * totals->column_count; at++) {
        size_t column = at % totals->column_count;
        if (column < keys || !column_is_numeric(&totals->columns[column]))
            summary->spreads[at] = SPREAD_OF_NOTHING;
        else if (next < stored->row_count)
            memcpy(&summary->spreads[at], table_row(stored, next++) + keys + 1,
                   sizeof(struct spread));
        else
            return false;
    }
    return true;
}

int summary_read(store *file, const char *name, struct summary **result)
{
    struct summary *summary = memory_array(1, sizeof *summary);
    struct table *stored = NULL;
    int status = store_read(file, SUMMARY_TOTALS, name, &summary->totals);
    if (status == 0)
        status = store_read(file, SUMMARY_SPREAD, name, &stored);
    if (status == 0 && !take_spreads(summary, stored))
        status = instr_fail(INSTR_EFORMAT, "it is damaged: the spread of %s does not fit", name);
    table_destroy(stored);
    if (status < 0)
        summary_destroy(summary);
    *result = status < 0 ? NULL : summary;
    return status;
}
