/* The report as text. Each part prints nothing if the run has nothing for it, unless it was asked
 * for by name. */
#ifndef INSTR_REPORT_TEXT_TEXT_H
#define INSTR_REPORT_TEXT_TEXT_H

#include "present/grid.h"
#include "present/names.h"
#include "report/data/data.h"
#include "report/measure.h"

struct text {
    struct report *report;
    struct page page;
    bool detailed;                 /* the part was asked for by name */
    size_t top;                    /* rows in a list; 0 for each list's default */
    double min_share;              /* of the smallest branch of a tree; NAN for the default */
    const struct measure *measure; /* by which code is weighed; NULL for measure_default */
};

/* ---- parts.c ---- */

/* How many rows a list gets, given what it gets on the first screen. */
size_t text_limit(const struct text *text, size_t in_overview);

/* Prints the grid, and says how to see the rest of `total` rows. */
void text_finish_list(struct text *text, struct grid *grid, size_t total, const char *option);

/* For a part with nothing to show: gives the reason if it was asked for. */
void text_nothing(struct text *text, const char *title, const char *reason);

/* A row's member as a cell. The second and third leave the cell empty for 0 and for null. */
void text_seconds(struct grid *grid, const json_t *row, const char *member);
void text_bytes(struct grid *grid, const json_t *row, const char *member);
void text_estimate(struct grid *grid, const json_t *row, const char *member);
void text_waiting(const struct text *text, struct grid *grid, const json_t *row);

/* Two cells: a percentage and its bar. */
void text_share(const struct text *text, struct grid *grid, double share, size_t bar_width);

/* "halo.c:88", or else the caller's name; pooled. */
const char *text_site(const json_t *row);

/* A row's `path` and `lines`: innermost first, as far as the program's start. */
void text_path(struct text *text, const json_t *row);

/* A JSON array of ranks as "0-3,8". */
struct figure text_rank_list(const json_t *ranks);

enum style text_function_style(const struct profile_function *function);

struct measure text_measure(struct text *text);

/* Starts a part about code, and gives its measure; false if there are no samples to show. */
bool text_start_code(struct text *text, const char *title, struct measure *measure);

/* The kernel and blocked time within a measure of CPU or wall time. Each is NULL unless notable. */
struct text_states {
    const struct profile_costs *kernel, *blocked;
};
struct text_states text_states_of(struct text *text, const struct measure *measure);

/* A cell with a share of the measure; empty for next to nothing. */
void text_part(struct grid *grid, const struct measure *measure, int64_t part);

/* ---- The parts ---- */

void text_title(struct text *text);
void text_ending(struct text *text);
void text_positions(struct text *text);
void text_findings(struct text *text);
void text_losses(struct text *text);
void text_mpi_paths(struct text *text);
void text_time(struct text *text);
void text_ranks(struct text *text);
void text_threads(struct text *text);
void text_functions(struct text *text);
void text_modules(struct text *text);
void text_lines(struct text *text);
void text_tree(struct text *text);
void text_mpi(struct text *text);
void text_sites(struct text *text);
void text_sizes(struct text *text);
void text_communicators(struct text *text);
void text_traffic(struct text *text);
void text_files(struct text *text);
void text_file_paths(struct text *text);
void text_memory(struct text *text);
void text_heap(struct text *text);
void text_regions(struct text *text);
void text_parallel_regions(struct text *text);
void text_counters(struct text *text);
void text_plugins(struct text *text);
void text_quality(struct text *text);
void text_table_list(struct text *text);
void text_table(struct text *text, struct source source);

/* A recorded table's headline columns, or all. False if it has no merged rows to show. */
bool text_merged_table(struct text *text, const char *name, bool everything);

/* `function` indexes profile_code.functions. */
void text_callers(struct text *text, uint32_t function);

/* The sampled function that the user means by `name`; 0, with instr_last_error set, if none. */
uint32_t text_find_function(struct text *text, const char *name);

/* The whole default report. */
void text_overview(struct text *text);

#endif
