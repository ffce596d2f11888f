#include "compare/history.h"
#include "compare/setup.h"

#include <stdlib.h>
#include <string.h>

enum { ROWS_SHOWN = 10, SPARK_WIDTH = 24, SPARK_LEVELS = 8 };

static void print_change(const json_t *history, const json_t *change, struct page *page)
{
    page_heading(page, history_change_title(history, change), NULL);
    struct grid *grid = grid_create(">before|>after|>change|>scatter|<|@");
    EACH_JSON (figure, json_object_get(change, "figures")) {
        const char *kind = text_at(figure, "kind");
        grid_figure(grid, history_value(figure, number_at(figure, "old")));
        grid_figure(grid, history_value(figure, number_at(figure, "new")));
        grid_cell(grid, history_is_worse(figure) ? STYLE_BAD : STYLE_GOOD, "%s",
                  history_step(figure));
        grid_figure(grid, history_value(figure, number_at(figure, "scatter")));
        grid_cell(grid, STYLE_FAINT, "%s",
                  !strcmp(kind, "loss") || !strcmp(kind, "function") ? kind : "");
        grid_function(grid, STYLE_PLAIN, "", history_name(figure));
    }
    grid_print(grid, page);
    page_end_line(page);
    setup_print(json_object_get(change, "setup"), page);
    page_print(page, STYLE_FAINT, "  Next: ");
    page_print(page, STYLE_PLAIN, "%s", text_at(change, "next"));
    page_end_line(page);
}

/* A stroke for the mean of each stretch of runs, from 0 to the largest. The caller frees it. */
static char *sparkline(const json_t *values, bool unicode)
{
    static const char *const strokes[2][SPARK_LEVELS] = {{"_", ".", "-", "~", "=", "+", "*", "#"},
                                                         {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"}};
    size_t count = json_array_size(values), width = count < SPARK_WIDTH ? count : SPARK_WIDTH;
    double sums[SPARK_WIDTH] = {0}, counts[SPARK_WIDTH] = {0}, largest = 0;
    for (size_t i = 0; i < count; i++)
        if (json_is_number(json_array_get(values, i))) {
            sums[i * width / count] += json_number_value(json_array_get(values, i));
            counts[i * width / count]++;
        }
    for (size_t i = 0; i < width; i++)
        largest = fmax(largest, ratio_of(sums[i], counts[i]));
    char *line = must_format("%s", "");
    for (size_t i = 0; i < width; i++) {
        double height = fmax(ratio_of(ratio_of(sums[i], counts[i]), largest), 0);
        must_append(&line, "%s",
                    counts[i] > 0 ? strokes[unicode][lround(height * (SPARK_LEVELS - 1))] : " ");
    }
    return line;
}

static void add_series(struct grid *grid, const json_t *series, bool unicode)
{
    const json_t *values = json_object_get(series, "values");
    const json_t *levels = json_object_get(series, "levels");
    size_t level_count = json_array_size(levels);
    const json_t *last = json_array_get(levels, level_count - 1);
    grid_figure(grid, history_value(series, number_at(json_array_get(levels, 0), "value")));
    grid_figure(grid, history_value(series, number_at(last, "value")));
    grid_figure(grid, history_value(series, number_at(last, "scatter")));
    char *line = sparkline(values, unicode);
    grid_cell(grid, level_count > 1 ? STYLE_ACCENT : STYLE_FAINT, "%s", line);
    free(line);
    grid_function(grid, STYLE_PLAIN, "", history_name(series));
}

static void print_series(const json_t *history, struct page *page)
{
    const char *title = "";
    struct grid *grid = grid_create("");
    EACH_JSON (series, json_object_get(history, "series")) {
        const char *its_title = history_group_title(history, text_at(series, "kind"));
        if (strcmp(its_title, title) != 0) {
            grid_print(grid, page);
            page_heading(page, title = its_title, "medians between changes");
            grid = grid_create(">at first|>now|>scatter|>over the runs|@");
        }
        add_series(grid, series, page->unicode);
    }
    grid_print(grid, page);
}

static void print_runs(const json_t *runs, struct page *page, size_t top)
{
    size_t count = json_array_size(runs), first = count > top ? count - top : 0;
    page_heading(page, "Runs", NULL);
    if (first)
        page_note(page, "%zu earlier (--all), and then:", first);
    struct grid *grid = grid_create(">run|<started (UTC)|>ranks|>time|<path|<");
    for (size_t i = first; i < count; i++) {
        const json_t *run = json_array_get(runs, i);
        grid_cell(grid, STYLE_PLAIN, "%zu", i + 1);
        grid_text(grid, history_start(run));
        grid_figure(grid, units_count(number_at(run, "ranks")));
        grid_figure(grid, units_seconds(number_at(run, "elapsed_s")));
        grid_text(grid, text_at(run, "path"));
        grid_cell(grid, STYLE_BAD, "%s",
                  json_is_true(json_object_get(run, "complete")) ? "" : "incomplete");
    }
    grid_print(grid, page);
}

void history_print(const json_t *history, struct page *page, size_t top)
{
    top = top ? top : ROWS_SHOWN;
    page_print(page, STYLE_STRONG, "%s", history_headline(history));
    page_end_line(page);
    page_paragraph(page, STYLE_PLAIN, "  ", "%s", history_verdict(history));
    const json_t *changes = json_object_get(history, "changes");
    size_t count = json_array_size(changes), first = count > top ? count - top : 0;
    if (first)
        page_note(page, "The latest %zu follow; --all has the others too.", top);
    for (size_t i = first; i < count; i++)
        print_change(history, json_array_get(changes, i), page);
    print_series(history, page);
    print_runs(json_object_get(history, "runs"), page, top);
}
