/* Many runs of one code, for `instr trend`: their figures in the order of their start, and the runs
 * at which those changed. docs/reference/json.md describes the document. */
#ifndef INSTR_COMPARE_HISTORY_H
#define INSTR_COMPARE_HISTORY_H

#include "compare/compare.h"

struct history *history_create(enum sample_clock clock);
void history_destroy(struct history *self);

/* Keeps what it needs of a run, so that the report may be closed; nothing, if reading it fails. */
void history_add(struct history *self, struct report *report);
size_t history_run_count(const struct history *self);

/* Has the `top` costliest functions, 0 for the default, and every other that changed. */
json_t *history_document(struct history *self, size_t top);

/* ---- Showing the document ---- */

void history_print(const json_t *history, struct page *page, size_t top);
void history_write_page(const json_t *history, FILE *output);

/* What the text and the page say alike. Texts are pooled. */
const char *history_headline(const json_t *history);
const char *history_verdict(const json_t *history);
const char *history_group_title(const json_t *history, const char *kind);
const char *history_change_title(const json_t *history, const json_t *change);
const char *history_start(const json_t *run);

/* `figure` is a series, or one of a change's figures. */
const char *history_name(const json_t *figure);
struct figure history_value(const json_t *figure, double value);
const char *history_step(const json_t *figure);
bool history_is_worse(const json_t *figure);

#endif
