/* A section or a table as plain columns and rows. Nested members are named by their path, as in
 * "spread.max_s". Rows are made twice, first to learn the columns, so none is held in memory. */
#ifndef INSTR_REPORT_FLAT_H
#define INSTR_REPORT_FLAT_H

#include "report/data/data.h"

/* An array of the columns' names. */
json_t *flat_columns(struct report *report, struct source source, size_t *row_count);

/* Gives the sink each row as an array with a number, string, boolean or null for each column. */
void flat_each_row(struct report *report, struct source source, const json_t *columns,
                   struct sink sink);

/* Writes CSV by RFC 4180, and returns the number of rows. */
size_t flat_write_csv(struct report *report, struct source source, FILE *output);

#endif
