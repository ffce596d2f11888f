/* The top and the foot of a report: what was run, how it ended, and what to fix. */
#include "report/text/text.h"

#include <stdlib.h>
#include <string.h>

enum { NOTES_SHOWN = 10, PROGRAMS_SHOWN = 8, LONGEST_FACT = 240 };

void text_title(struct text *text)
{
    const struct report *report = text->report;
    const struct profile_run *run = report->run;
    const struct profile_programs *programs = profile_programs(report->profile);
    const char *title = programs->count ? programs->all->name : "";
    for (size_t i = 1; i < programs->count && i <= PROGRAMS_SHOWN; i++)
        title = memory_format("%s + %s", title, i < PROGRAMS_SHOWN ? programs->all[i].name : "...");
    page_print(&text->page, STYLE_STRONG, "%s", *title ? title : "run");
    page_print(&text->page, STYLE_PLAIN, ": %s rank%s on %s host%s, %s%s",
               units_exact(run->ranks).text, plural(run->ranks), units_exact(run->hosts).text,
               plural(run->hosts), units_seconds(cell_seconds(run->wall)).text,
               run->running ? " so far" : "");
    if (report->rank == PROFILE_ALL && report_elapsed(text->report) < cell_seconds(run->wall))
        page_print(&text->page, STYLE_WARNING, " (%s without pauses)",
                   units_seconds(report_elapsed(text->report)).text);
    if (report->rank != PROFILE_ALL)
        page_print(&text->page, STYLE_WARNING, ", showing only rank %d", report->rank);
    if (report->thread != PROFILE_ALL)
        page_print(&text->page, STYLE_WARNING, ", %sthread %d",
                   report->rank == PROFILE_ALL ? "showing only " : "", report->thread);
    page_end_line(&text->page);
}

static const struct ending {
    const char *state, *meaning;
} endings[] = {
    {"running", "figures reach to the last flush"},
    {"killed", "by a signal, a crash or a lost node; figures reach to the last flush"},
    {"aborted", "called MPI_Abort"},
    {"exited", "without MPI_Finalize"},
    {"truncated", "the journal could not be written to the end; figures cover the first part"},
    {"damaged", "unreadable, and in no figure"},
    {"missing", "in no figure"},
    {"finished", ""},
};

static void add_ending(const struct profile_run *run, struct grid *grid,
                       const struct ending *ending)
{
    int *ranks = NULL;
    size_t count = 0;
    for (int rank = 0; rank < run->ranks; rank++)
        if (strcmp(run->rank[rank].state, ending->state) == 0)
            *APPEND(ranks, count) = rank;
    if (count == 0)
        return;
    const char *reason = run->rank[ranks[0]].reason;
    grid_cell(grid, STYLE_PLAIN, "rank%s %s", plural(count), units_ranks(ranks, count).text);
    grid_cell(grid, *ending->meaning ? STYLE_WARNING : STYLE_GOOD, "%s", ending->state);
    grid_cell(grid, STYLE_PLAIN, "%s%s%s", ending->meaning, *reason ? ": " : "", reason);
    free(ranks);
}

void text_ending(struct text *text)
{
    const struct profile_run *run = text->report->run;
    if (run->complete)
        return;
    page_end_line(&text->page);
    page_print(&text->page, STYLE_BAD, "%s", run->running ? "Still running" : "Incomplete run");
    page_end_line(&text->page);
    struct grid *grid = grid_create("<|<|~");
    for (size_t i = 0; i < sizeof endings / sizeof *endings; i++)
        add_ending(run, grid, &endings[i]);
    grid_print(grid, &text->page);
}

static void add_fact(struct grid *grid, const char *label, const char *value)
{
    if (!*value)
        return;
    char *shortened = name_elide(value, LONGEST_FACT);
    grid_cell(grid, STYLE_FAINT, "%s", label);
    grid_text(grid, shortened);
    free(shortened);
}

static void print_run(struct text *text)
{
    const json_t *run = report_get(text->report, "run");
    const char *started = text_at(run, "started"), *directory = text_at(run, "directory");
    page_heading(&text->page, "Run", NULL);
    struct grid *grid = grid_create("<|~");
    const struct profile_programs *programs = profile_programs(text->report->profile);
    for (size_t i = 0; i < programs->count && i < PROGRAMS_SHOWN; i++) {
        const struct profile_program *each = &programs->all[i];
        add_fact(grid,
                 programs->count == 1
                     ? "command"
                     : memory_format("rank%s %s", plural((double)each->rank_count),
                                     units_ranks(each->ranks, each->rank_count).text),
                 each->command);
    }
    if (*started)
        add_fact(grid, "started",
                 memory_format("%.10s %.8s UTC%s%s", started, started + strlen("2000-01-01T"),
                               *directory ? " in " : "", directory));
    const char *cpu = text_at(run, "cpu_model"), *mpi = text_at(run, "mpi_library");
    add_fact(
        grid, "on",
        memory_format("%s%s%.*s", cpu, *cpu && *mpi ? "; " : "", (int)strcspn(mpi, ",\n"), mpi));
    grid_print(grid, &text->page);
}

static void print_overhead(struct text *text)
{
    const json_t *overhead = report_get(text->report, "overhead");
    if (isnan(number_at(overhead, "time_s")))
        return;
    char *parts = NULL;
    EACH_JSON (part, json_object_get(overhead, "parts"))
        if (number_at(part, "count") > 0)
            must_append(&parts, "%s%s %s", parts ? ", " : ": ", text_at(part, "part"),
                        units_seconds(number_at(part, "time_s")).text);
    page_paragraph(&text->page, STYLE_PLAIN, "  ", "instr's own cost is about %s of the run%s.",
                   units_percent(number_at(overhead, "share")).text, parts ? parts : "");
    free(parts);
}

void text_quality(struct text *text)
{
    const json_t *notes = report_get(text->report, "quality");
    size_t count = json_array_size(notes), shown = 0, limit = text_limit(text, NOTES_SHOWN);
    page_heading(&text->page, "Data quality", NULL);
    if (count == 0)
        page_paragraph(&text->page, STYLE_PLAIN, "  ", "No sample, row or event was lost.");
    for (; shown < count && shown < limit; shown++) {
        const json_t *note = json_array_get(notes, shown);
        bool is_warning = strcmp(text_at(note, "kind"), "warning") == 0;
        page_paragraph(&text->page, STYLE_WARNING, "  - ", "%s%s", is_warning ? "Warning: " : "",
                       text_at(note, "text"));
    }
    text_finish_list(text, grid_create(""), count - shown, "--quality");
    print_overhead(text);
}

/* The other sampled events get a short list each. */
static void print_other_events(struct text *text)
{
    size_t count;
    struct measure *events = measure_events(text->report, &count);
    const char *main_event = report_main_event(text->report);
    for (size_t i = 0; main_event && !text->measure && i < count; i++) {
        if (strcmp(events[i].name, main_event) == 0)
            continue;
        text->measure = &events[i];
        text_functions(text);
        text->measure = NULL;
    }
    free(events);
}

void text_overview(struct text *text)
{
    static void (*const parts[])(struct text *) = {text_positions,
                                                   text_findings,
                                                   print_run,
                                                   text_time,
                                                   text_modules,
                                                   text_ranks,
                                                   text_parallel_regions,
                                                   text_functions,
                                                   text_tree,
                                                   print_other_events,
                                                   text_sites,
                                                   text_files,
                                                   text_regions,
                                                   text_counters,
                                                   text_plugins,
                                                   text_quality};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        parts[i](text);
    page_end_line(&text->page);
    page_print(
        &text->page, STYLE_FAINT,
        "More: --functions, --tree, --lines, --callers NAME, --rank N, --format html, --help");
    page_end_line(&text->page);
}
