/* How a run was built, launched and placed: all that may differ between runs but their figures. */
#ifndef INSTR_COMPARE_SETUP_H
#define INSTR_COMPARE_SETUP_H

#include "present/page.h"
#include "report/data/data.h"

#define SETUP_IS_SAME "The same command, build, MPI library, placement and settings."

/* It outlives the report. */
struct setup *setup_create(struct report *report);
void setup_destroy(struct setup *self);

/* [{kind, what, old, new}] */
json_t *setup_changes(const struct setup *old, const struct setup *new);

/* The "old" or "new" of one of those, short enough to show. Pooled. */
const char *setup_value(const json_t *change, const char *side);

void setup_print(const json_t *changes, struct page *page);

#endif
