#include "compare/compare.h"
#include "present/names.h"

#include <stdlib.h>
#include <string.h>

enum { ROWS_SHOWN = 10, LONGEST_SETTING = 120 };

/* A smaller change is not coloured. */
#define NOTABLE_CHANGE 0.05

static void add_change(struct grid *grid, double old, double new, enum style style)
{
    double change = ratio_of(new - old, old);
    if (old == 0 && new > 0)
        grid_cell(grid, style, "new");
    else if (old == new)
        grid_cell(grid, STYLE_FAINT, "same");
    else if (isnan(change))
        grid_text(grid, "");
    else if (change >= 1)
        grid_cell(grid, style, "x%s", (change < 99 ? units_number : units_count)(change + 1).text);
    else
        grid_cell(grid, style, "%c%s", change < 0 ? '-' : '+', units_percent(fabs(change)).text);
}

/* The cells "old|new|delta|change". */
static void add_seconds(struct grid *grid, const json_t *row)
{
    double old = number_at(row, "old_s"), new = number_at(row, "new_s");
    bool is_notable = fabs(new - old) > NOTABLE_CHANGE * old &&
                      !json_is_true(json_object_get(row, "within_noise"));
    enum style style = !is_notable ? STYLE_FAINT : new > old ? STYLE_BAD : STYLE_GOOD;
    grid_figure(grid, units_seconds(old));
    grid_figure(grid, units_seconds(new));
    if (isnan(new - old) || new == old)
        grid_text(grid, "");
    else
        grid_cell(grid, style, "%c%s", new < old ? '-' : '+', units_seconds(fabs(new - old)).text);
    add_change(grid, old, new, style);
}

static void print_verdict(const json_t *diff, struct page *page)
{
    const json_t *elapsed = json_object_get(diff, "elapsed");
    double change = number_at(elapsed, "change");
    enum style style = !(fabs(change) > NOTABLE_CHANGE) ? STYLE_STRONG
                       : change > 0                     ? STYLE_BAD
                                                        : STYLE_GOOD;
    if (isnan(change))
        page_print(page, style, "The times cannot be compared");
    else if (change == 0)
        page_print(page, style, "The new run takes the same time");
    else
        page_print(page, style, "The new run takes %s %s time", units_percent(fabs(change)).text,
                   change > 0 ? "more" : "less");
    page_print(page, STYLE_PLAIN, ": %s against %s",
               units_seconds(number_at(elapsed, "new_s")).text,
               units_seconds(number_at(elapsed, "old_s")).text);
    page_end_line(page);
    page_paragraph(page, STYLE_FAINT, "  old  ", "%s",
                   text_at(json_object_get(diff, "old"), "path"));
    page_paragraph(page, STYLE_FAINT, "  new  ", "%s",
                   text_at(json_object_get(diff, "new"), "path"));
    compare_warn_incomplete(page, json_object_get(diff, "old"));
    compare_warn_incomplete(page, json_object_get(diff, "new"));
}

static void print_setup(const json_t *changes, struct page *page)
{
    page_heading(page, "Set-up", NULL);
    if (json_array_size(changes) == 0)
        page_paragraph(page, STYLE_PLAIN, "  ",
                       "The same command, build, MPI library, placement and settings.");
    struct grid *grid = grid_create("<|~old|~new");
    EACH_JSON (change, changes) {
        grid_text(grid, text_at(change, "what"));
        for (int is_new = 0; is_new < 2; is_new++) {
            const char *value = text_at(change, is_new ? "new" : "old");
            bool is_build = strcmp(text_at(change, "kind"), "build") == 0;
            char *shown =
                is_build ? must_format("%.12s", value) : name_elide(value, LONGEST_SETTING);
            grid_text(grid, *shown ? shown : "(none)");
            free(shown);
        }
    }
    grid_print(grid, page);
}

static void print_time(const json_t *diff, struct page *page)
{
    static const char *const times[][2] = {{"compute", "compute"},
                                           {"mpi", "MPI"},
                                           {"wait", "  waiting (estimated)"},
                                           {"open_calls", "MPI, still open"},
                                           {"openmp_wait", "OpenMP waiting"},
                                           {"suspended", "suspended"},
                                           {"kernel", "of all that: kernel"},
                                           {"blocked", "             blocked"},
                                           {"preempted", "             preempted"}};
    static const char *const efficiencies[][2] = {{"parallel", "parallel efficiency"},
                                                  {"load_balance", "  load balance"},
                                                  {"communication", "  communication"},
                                                  {"openmp", "OpenMP efficiency"},
                                                  {"hybrid", "hybrid efficiency"}};
    static const char *const only_if_any[] = {"open_calls", "suspended", "openmp", "hybrid", NULL};
    page_heading(page, "Time", "summed over ranks");
    struct grid *grid = grid_create("<|>old|>new|>delta|>change");
    for (size_t i = 0; i < sizeof times / sizeof *times; i++) {
        const json_t *row = json_object_get(json_object_get(diff, "time"), times[i][0]);
        if (!diff_has_time(row) && string_starts_with_any(times[i][0], only_if_any))
            continue;
        grid_text(grid, times[i][1]);
        add_seconds(grid, row);
    }
    for (size_t i = 0; i < sizeof efficiencies / sizeof *efficiencies; i++) {
        const json_t *row =
            json_object_get(json_object_get(diff, "efficiency"), efficiencies[i][0]);
        if (isnan(fmax(number_at(row, "old"), number_at(row, "new"))) &&
            string_starts_with_any(efficiencies[i][0], only_if_any))
            continue;
        grid_text(grid, efficiencies[i][1]);
        grid_figure(grid, units_percent(number_at(row, "old")));
        grid_figure(grid, units_percent(number_at(row, "new")));
        grid_text(grid, "");
        grid_text(grid, "");
    }
    grid_print(grid, page);
}

static const char *remark_on(const json_t *row)
{
    const json_t *calls = json_object_get(row, "calls"), *sent = json_object_get(row, "bytes_sent");
    if (json_is_true(json_object_get(row, "within_noise")))
        return "within noise";
    if (number_at(calls, "old") == 0)
        return "";
    if (fabs(number_at(calls, "new") - number_at(calls, "old")) > 0)
        return memory_format("%s -> %s calls", units_count(number_at(calls, "old")).text,
                             units_count(number_at(calls, "new")).text);
    if (fabs(number_at(sent, "new") - number_at(sent, "old")) > 0)
        return memory_format("sent %s -> %s", units_bytes(number_at(sent, "old")).text,
                             units_bytes(number_at(sent, "new")).text);
    return "";
}

static void print_list(const json_t *rows, struct page *page, size_t top, const char *title,
                       const char *remark)
{
    if (json_array_size(rows) == 0)
        return;
    page_heading(page, title, "%s", remark);
    struct grid *grid = grid_create(">old|>new|>delta|>change|<|@|<");
    EACH_JSON (row, rows) {
        if (grid_rows(grid) == top)
            break;
        bool is_noise = json_is_true(json_object_get(row, "within_noise"));
        add_seconds(grid, row);
        compare_add_name(grid, row, is_noise ? STYLE_FAINT : STYLE_PLAIN);
        grid_cell(grid, STYLE_FAINT, "%s", remark_on(row));
    }
    grid_print(grid, page);
    if (json_array_size(rows) > top)
        page_note(page, "... and %zu more (--all)", json_array_size(rows) - top);
}

static void print_functions(const json_t *diff, struct page *page, size_t top)
{
    bool by_wall = strcmp(text_at(diff, "measure"), "wall-time") == 0;
    json_t *rows = json_array();
    EACH_JSON (function, json_object_get(diff, "functions")) {
        json_t *row = json_copy(function);
        if (by_wall)
            json_object_update(row, json_object_get(function, "wall"));
        if (diff_has_time(row))
            json_array_append(rows, row);
        json_decref(row);
    }
    print_list(diff_largest_first(rows), page, top, "Functions",
               by_wall ? "own wall time, largest change first"
                       : "own CPU time, largest change first");
    json_decref(rows);
}

static void print_counters(const json_t *diff, struct page *page)
{
    struct grid *grid = grid_create("<|>old|>new|>change");
    for (int is_metric = 1; is_metric >= 0; is_metric--) {
        EACH_JSON (row, json_object_get(diff, is_metric ? "metrics" : "counters")) {
            double old = number_at(row, "old"), new = number_at(row, "new");
            if (isnan(old) && isnan(new))
                continue;
            grid_text(grid, text_at(row, "name"));
            grid_figure(grid, units_value(old, text_at(row, "unit")));
            grid_figure(grid, units_value(new, text_at(row, "unit")));
            add_change(grid, old, new, STYLE_PLAIN);
        }
    }
    if (grid_rows(grid) > 0)
        page_heading(page, "Counters", NULL);
    grid_print(grid, page);
}

void diff_print(const json_t *diff, struct page *page, size_t top)
{
    top = top ? top : ROWS_SHOWN;
    print_verdict(diff, page);
    print_setup(json_object_get(diff, "setup"), page);
    print_time(diff, page);
    print_functions(diff, page, top);
    print_list(json_object_get(diff, "mpi_sites"), page, top, "MPI sites", "largest change first");
    print_list(json_object_get(diff, "regions"), page, top, "Regions", "largest change first");
    print_counters(diff, page);
}
