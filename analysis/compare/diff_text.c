#include "compare/compare.h"
#include "compare/setup.h"

#include <string.h>

enum { ROWS_SHOWN = 10 };

/* A smaller change is not coloured. */
#define NOTABLE_CHANGE 0.05

const char *diff_change_text(double old, double new)
{
    double change = ratio_of(new - old, old);
    if (old == 0 && new > 0)
        return "new";
    if (old == new)
        return "same";
    if (isnan(change))
        return "";
    if (change >= 1)
        return memory_format("x%s", (change < 99 ? units_number : units_count)(change + 1).text);
    return memory_format("%c%s", change < 0 ? '-' : '+', units_percent(fabs(change)).text);
}

static void add_change(struct grid *grid, double old, double new, enum style style)
{
    grid_cell(grid, old == new ? STYLE_FAINT : style, "%s", diff_change_text(old, new));
}

static enum style style_of(const json_t *times)
{
    double old = number_at(times, "old_s"), new = number_at(times, "new_s");
    bool is_notable = fabs(new - old) > NOTABLE_CHANGE * old &&
                      !json_is_true(json_object_get(times, "within_noise"));
    return !is_notable ? STYLE_FAINT : new > old ? STYLE_BAD : STYLE_GOOD;
}

void diff_add_delta(struct grid *grid, const json_t *times)
{
    double delta = number_at(times, "delta_s");
    if (isnan(delta) || delta == 0)
        grid_text(grid, "");
    else
        grid_cell(grid, style_of(times), "%c%s", delta < 0 ? '-' : '+',
                  units_seconds(fabs(delta)).text);
}

void diff_add_seconds(struct grid *grid, const json_t *times)
{
    double old = number_at(times, "old_s"), new = number_at(times, "new_s");
    grid_figure(grid, units_seconds(old));
    grid_figure(grid, units_seconds(new));
    diff_add_delta(grid, times);
    add_change(grid, old, new, style_of(times));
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

static void print_findings(const json_t *findings, struct page *page)
{
    static const struct {
        const char *state, *lead;
        enum style style;
    } states[] = {{"came", "  came    ", STYLE_BAD},
                  {"went", "  went    ", STYLE_GOOD},
                  {"stayed", "  stayed  ", STYLE_FAINT}};
    if (json_array_size(findings))
        page_heading(page, "Findings", NULL);
    for (size_t i = 0; i < sizeof states / sizeof *states; i++)
        EACH_JSON (row, findings) {
            if (strcmp(text_at(row, "state"), states[i].state) != 0)
                continue;
            page_paragraph(page, states[i].style, states[i].lead, "%s%s", text_at(row, "text"),
                           isnan(number_at(row, "delta_s"))
                               ? ""
                               : memory_format(" Its cost went from %s to %s.",
                                               units_seconds(number_at(row, "old_s")).text,
                                               units_seconds(number_at(row, "new_s")).text));
        }
}

static void print_time(const json_t *diff, struct page *page)
{
    bool is_exact = json_is_true(json_object_get(diff, "wait_exact"));
    const char *const times[][2] = {{"compute", "compute"},
                                    {"mpi", "MPI"},
                                    {"wait", is_exact ? "  waiting" : "  waiting (estimated)"},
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
        diff_add_seconds(grid, row);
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
        diff_add_seconds(grid, row);
        compare_add_name(grid, row, is_noise ? STYLE_FAINT : STYLE_PLAIN);
        grid_cell(grid, STYLE_FAINT, "%s", remark_on(row));
    }
    grid_print(grid, page);
    if (json_array_size(rows) > top)
        page_note(page, "... and %zu more (--all)", json_array_size(rows) - top);
}

static void print_functions(const json_t *diff, struct page *page, size_t top)
{
    bool by_wall = diff_is_by_wall(diff);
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

static void add_values(struct grid *grid, const char *name, const json_t *row, const char *unit)
{
    double old = number_at(row, "old"), new = number_at(row, "new");
    if (isnan(old) && isnan(new))
        return;
    grid_text(grid, name);
    grid_figure(grid, units_value(old, unit));
    grid_figure(grid, units_value(new, unit));
    add_change(grid, old, new, STYLE_PLAIN);
}

static void print_counters(const json_t *diff, struct page *page)
{
    struct grid *grid = grid_create("<|>old|>new|>change");
    const json_t *memory = json_object_get(diff, "peak_memory");
    add_values(grid, "peak memory of a rank", memory, "bytes");
    for (int is_metric = 1; is_metric >= 0; is_metric--)
        EACH_JSON (row, json_object_get(diff, is_metric ? "metrics" : "counters"))
            add_values(grid, text_at(row, "name"), row, text_at(row, "unit"));
    if (grid_rows(grid) > 0)
        page_heading(page, "Counters", NULL);
    grid_print(grid, page);
}

void diff_print(const json_t *diff, struct page *page, size_t top)
{
    top = top ? top : ROWS_SHOWN;
    print_verdict(diff, page);
    page_heading(page, "Set-up", NULL);
    setup_print(json_object_get(diff, "setup"), page);
    print_findings(json_object_get(diff, "findings"), page);
    print_time(diff, page);
    diff_print_call_paths(diff, page, top);
    print_functions(diff, page, top);
    print_list(json_object_get(diff, "mpi_sites"), page, top, "MPI sites", "largest change first");
    print_list(json_object_get(diff, "regions"), page, top, "Regions", "largest change first");
    print_counters(diff, page);
}
