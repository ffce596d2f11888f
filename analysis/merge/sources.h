/* Chooses the source lines that a profile carries, so that it stands alone. */
#ifndef INSTR_MERGE_SOURCES_H
#define INSTR_MERGE_SOURCES_H

#include "merge/code.h"

/* Adds the costliest lines of a table's totals to `wanted` (a TABLE_SOURCES without texts). */
void sources_want(struct table *wanted, const struct code *code, const struct table *totals);

/* Gives TABLE_SOURCES for the wanted lines and their neighbours. A file that has changed since its
 * binary was built is left out, as its lines may have moved. */
struct table *sources_read(struct table *wanted);

struct table *sources_wanted_create(void);

#endif
