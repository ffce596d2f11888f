/* The rows of keyed tables. They never move, so plugins keep pointers and the flusher reads them
 * without a lock. */
#ifndef INSTR_SESSION_ROWS_H
#define INSTR_SESSION_ROWS_H

#include "session/table.h"

/* instr_host.row and instr_host.record. */
int64_t *instr_rows_find(instr_table *table, const instr_thread *thread, const int64_t *keys);
void instr_rows_record(instr_table *table, const instr_thread *thread, const int64_t *cells);

/* Merges `value` into `cell` by an instr_column_merge. */
void instr_cell_merge(int64_t *cell, int merge, int64_t value);

enum instr_row_choice {
    INSTR_ROWS_CHANGED, /* since they were last chosen by this or by INSTR_ROWS_ALL */
    INSTR_ROWS_ALL,
    INSTR_ROWS_PEEK, /* all, without counting as having seen them */
};

typedef void (*instr_row_visitor)(instr_table *table, int thread, const int64_t *cells, void *user);

/* Gives `visit` a copy of each chosen row. For one thread at a time. */
void instr_rows_visit(instr_table *table, enum instr_row_choice choice, instr_row_visitor visit,
                      void *user);

#endif
