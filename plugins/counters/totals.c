#include "counters/totals.h"

#include "schema/counters.h"

void instr_count_add(int64_t *cell, int64_t count)
{
    if (instr_cell_get(cell) == INSTR_NOT_MEASURED)
        instr_cell_set(cell, count);
    else
        instr_cell_add(cell, count);
}

void instr_count_add_unknown(int64_t *cell)
{
    if (instr_cell_get(cell) == 0)
        instr_cell_set(cell, INSTR_NOT_MEASURED);
}

void instr_total_record(struct count_total *total, struct count_part part)
{
    int64_t *row = total->row;
    const struct count_part *before = &total->recorded;
    bool is_known = part.value != INSTR_NOT_MEASURED;
    if (!is_known)
        part = (struct count_part){0, false, part.cpu_ns, part.counted_ns, part.cpu_ns};
    if (is_known || before->value)
        instr_count_add(&row[COL_COUNTERS_TOTALS_VALUE], part.value - before->value);
    if (!is_known)
        instr_count_add_unknown(&row[COL_COUNTERS_TOTALS_VALUE]);
    instr_cell_max(&row[COL_COUNTERS_TOTALS_ESTIMATED], part.estimated);
    instr_cell_add(&row[COL_COUNTERS_TOTALS_CPU_TIME], part.cpu_ns - before->cpu_ns);
    instr_cell_add(&row[COL_COUNTERS_TOTALS_COUNTED], part.counted_ns - before->counted_ns);
    instr_cell_add(&row[COL_COUNTERS_TOTALS_LEFT_OUT], part.left_out_ns - before->left_out_ns);
    total->recorded = part;
}
