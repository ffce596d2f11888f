/* Makes the sections of a report as JSON. Text, CSV, HTML and the comparisons are all drawn from
 * these, so they cannot disagree. Each function returns a new reference. */
#ifndef INSTR_REPORT_DATA_DATA_H
#define INSTR_REPORT_DATA_DATA_H

#include "present/json.h"
#include "present/units.h"
#include "report/report.h"
#include "store/keyset.h"
#include "store/memory.h"

/* Raised only when a member changes its meaning or goes. */
enum { DATA_SCHEMA = 1 };

/* Takes the rows of a list that may be too long to hold, and releases each. */
struct sink {
    void (*take)(json_t *row, void *user);
    void *user;
};

/* A section, or a recorded table such as "io/files", a row at a time. */
struct source {
    const char *name;
    bool per_rank; /* a recorded table, or the functions, rank by rank and not merged */
};

/* ---- sections.c ---- */

/* A section by its name in docs/reference/json.md: borrowed, and made only once. NULL for those
 * that are given to a sink. */
json_t *report_get(struct report *report, const char *section);

/* The nth section's name and description; NULL past the last. */
const char *data_section_name(size_t index, const char **description);
bool data_exists(struct report *report, const char *name);

/* A section that is one object gives one row. */
void data_each_row(struct report *report, struct source source, struct sink sink);

/* As JSON, a row at a time. */
void data_write(struct report *report, struct source source, FILE *output);
void data_write_all(struct report *report, FILE *output);

/* ---- parts.c ---- */

/* null for NULL. With `is_time` the members are in seconds, and their names end in _s. */
json_t *data_spread(const struct spread *spread, bool is_time);

/* Adds caller, file, line, module and address, for an ADDRESS cell. */
void data_put_site(struct report *report, json_t *row, int64_t address);

/* Adds `path` and `lines`, outermost first, given frames from the innermost outward. */
void data_put_path(struct report *report, json_t *row, const struct profile_frame *frames,
                   size_t count);

json_t *data_line(int line);
json_t *data_rank_array(const int *ranks, size_t count);
json_t *data_efficiency_of(struct efficiency efficiency);

/* Sorts rows by a member, largest first; ties keep their order. Returns `rows`. */
json_t *data_sort(json_t *rows, const char *member);

/* Sorts by the member "order", which is then removed. */
json_t *data_put_in_order(json_t *rows);

/* ---- The sections ---- */

json_t *data_run(struct report *report);
json_t *data_findings(struct report *report);
json_t *data_losses(struct report *report);
json_t *data_account(struct report *report);
json_t *data_mpi_paths(struct report *report);
json_t *data_efficiency(struct report *report);
json_t *data_time(struct report *report);
json_t *data_threads(struct report *report);
json_t *data_positions(struct report *report);
json_t *data_functions(struct report *report);
json_t *data_modules(struct report *report);
json_t *data_mpi(struct report *report);
json_t *data_mpi_sites(struct report *report);
json_t *data_message_sizes(struct report *report);
json_t *data_communicators(struct report *report);
json_t *data_locality(struct report *report);
json_t *data_file_interfaces(struct report *report);
json_t *data_files(struct report *report);
json_t *data_file_paths(struct report *report);
json_t *data_heap(struct report *report);
json_t *data_regions(struct report *report);
json_t *data_counters(struct report *report);
json_t *data_metrics(struct report *report);
json_t *data_overhead(struct report *report);
json_t *data_quality(struct report *report);
void data_functions_by_rank(struct report *report, struct sink sink);
void data_ranks(struct report *report, struct sink sink);
void data_memory(struct report *report, struct sink sink);
void data_traffic(struct report *report, struct sink sink);
void data_call_tree(struct report *report, struct sink sink);
void data_lines(struct report *report, struct sink sink);

/* The stripped modules whose code shows up without names, joined by ", "; pooled. */
const char *data_stripped_modules(struct report *report, size_t *count);

/* Adds one rank's part of the `time` section's split. */
void data_put_rank_split(struct report *report, json_t *row, int rank);

/* Whether an event was counting for enough of the CPU time to be shown. */
bool data_is_covered(int64_t counted, int64_t cpu_time);

/* Adds `counters` and `metrics` to a row, given the former, which it takes over. `seconds` is the
 * elapsed time in which they were counted; `sampled` says that they come from samples. */
void data_put_counters(struct report *report, json_t *row, json_t *counters, double seconds,
                       bool sampled);

/* The elapsed time in which the ranks, side by side, use this much sampled CPU time. */
double data_sampled_seconds(struct report *report, int64_t cpu_time);

/* ---- What only a chart can show; html/page/data.js describes these. Of the whole run. ---- */

/* activity.c: null without samples. */
json_t *data_activity(struct report *report, int group_size);

/* windows.c: reads all the kept windows, if there is a finding on waiting. */
json_t *data_windows(struct report *report);

/* ---- teams.c. Figures are of the whole run, and NAN where not measured. ---- */

json_t *data_parallel_regions(struct report *report);
double data_threads_a_rank(struct report *report);
double data_serial_seconds(struct report *report);

/* Adds `openmp` and `hybrid` to MPI's efficiencies, and returns those. `path` is a region's, or
 * NULL. */
json_t *data_put_hybrid(struct report *report, json_t *efficiency, const char *path);

/* ---- tables.c ---- */

/* Whether a recorded table belongs under `plugins`, having no section of its own. */
bool data_is_plugin_table(const char *name);
void data_table_rows(struct report *report, struct source source, struct sink sink);

/* One cell as JSON; durations are in seconds. */
json_t *data_cell(struct report *report, const instr_column *column, int64_t cell);
bool data_column_is_time(const instr_column *column);

#endif
