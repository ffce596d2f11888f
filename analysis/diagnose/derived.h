/* The tables in which the merge leaves the diagnosis. See docs/tables/waits.md. */
#ifndef INSTR_DIAGNOSE_DERIVED_H
#define INSTR_DIAGNOSE_DERIVED_H

#include <stdint.h>
#include <string.h>

#define DERIVED_FINDINGS "waits/findings"
#define DERIVED_FINDING_RANKS "waits/finding_ranks"
#define DERIVED_EFFICIENCIES "waits/efficiencies"
#define DERIVED_RANKS "waits/by_rank"
#define DERIVED_SITES "waits/by_site"
#define DERIVED_TRANSFER "waits/transfer"

/* A cell of type TABLE_REAL. */
static inline int64_t cell_of_real(double value)
{
    int64_t cell;
    memcpy(&cell, &value, sizeof cell);
    return cell;
}

static inline double real_of_cell(int64_t cell)
{
    double value;
    memcpy(&value, &cell, sizeof value);
    return value;
}

#endif
