/* Comparisons of runs, as the JSON documents of docs/reference/json.md and as text drawn from them.
 */
#ifndef INSTR_COMPARE_COMPARE_H
#define INSTR_COMPARE_COMPARE_H

#include "compare/align.h"
#include "present/grid.h"

/* `measure`, for the text, is "cpu-time" or "wall-time"; or NULL to let the runs decide. */
json_t *diff_create(struct report *old, struct report *new, const char *measure);

/* For rows with old_s, new_s and delta_s. The second returns `rows`. */
bool diff_has_time(const json_t *row);
json_t *diff_largest_first(json_t *rows);

enum { OLD, NEW };

/* {old_s, new_s, delta_s, change, within_noise}. A run whose period is NAN did not measure it. */
json_t *diff_sampled(const double seconds[2], const double periods[2]);

json_t *diff_call_paths(struct runs runs);

/* A function's or call path's times, by the document's `measure`. */
bool diff_is_by_wall(const json_t *document);
const json_t *diff_by_measure(const json_t *diff, const json_t *row);

/* The threads of all ranks, given a `run` section. */
double scaling_size(const json_t *run);

/* The runs must be in rising order of size. */
json_t *scaling_create(struct runs runs, bool weak);

/* `top` is the number of rows in a list; 0 for the default. */
void diff_print(const json_t *diff, struct page *page, size_t top);
void scaling_print(const json_t *scaling, struct page *page, size_t top);

void diff_print_call_paths(const json_t *diff, struct page *page, size_t top);

/* The cells "old|new|delta|change" of a time, and the third alone. */
void diff_add_seconds(struct grid *grid, const json_t *times);
void diff_add_delta(struct grid *grid, const json_t *times);

/* "+12%", "x3", "new" or "same"; "" if either is NAN. Pooled. */
const char *diff_change_text(double old, double new);

/* ---- What the comparisons have in common ---- */

/* That of the largest rank, in bytes; or NAN. */
double compare_peak_memory(struct report *report);

/* Warns, if the run is incomplete, that its figures are too small. */
void compare_warn_incomplete(struct page *page, const json_t *run);

/* Two cells that name a row of functions, call sites or regions. */
void compare_add_name(struct grid *grid, const json_t *row, enum style style);

#endif
