#include "compare/compare.h"

#include <string.h>

enum { ROWS_SHOWN = 8, BAR_WIDTH = 12 };

/* Of the largest run's time; a smaller loss is shown only on request. */
#define SMALLEST_LOSS 0.002

static const json_t *last_of(const json_t *array)
{
    return json_array_get(array, json_array_size(array) - 1);
}

static double efficiency_at(const json_t *run, const char *member)
{
    return number_at(json_object_get(run, "efficiency"), member);
}

static bool has_threads(const json_t *runs)
{
    bool found = false;
    EACH_JSON (run, runs)
        found |= number_at(run, "threads") > 1;
    return found;
}

static const char *unit_of(const json_t *runs)
{
    return has_threads(runs) ? "thread" : "rank";
}

static void print_runs(const json_t *runs, struct page *page)
{
    static const char *const factors[] = {"computation", "load_balance", "communication", NULL};
    page_heading(page, "Runs", NULL);
    struct grid *grid = grid_create(
        ">ranks|>threads|>hosts|>time|>speed-up|>efficiency|<|>computation|>load balance|"
        ">communication|>OpenMP");
    EACH_JSON (run, runs) {
        double efficiency = efficiency_at(run, "scaling");
        grid_figure(grid, units_count(number_at(run, "ranks")));
        grid_text(grid, has_threads(runs) ? units_count(number_at(run, "threads")).text : "");
        grid_figure(grid, units_count(number_at(run, "hosts")));
        grid_figure(grid, units_seconds(number_at(run, "elapsed_s")));
        grid_figure(grid, units_number(number_at(run, "speedup")));
        grid_cell(grid, style_of_efficiency(efficiency), "%s", units_percent(efficiency).text);
        grid_cell(grid, STYLE_ACCENT, "%s", page_bar(page, efficiency, BAR_WIDTH).text);
        for (const char *const *factor = factors; *factor; factor++)
            grid_figure(grid, units_percent(efficiency_at(run, *factor)));
        grid_text(grid, has_threads(runs) ? units_percent(efficiency_at(run, "openmp")).text : "");
    }
    grid_print(grid, page);
}

static void print_losses(const json_t *scaling, const char *section, struct page *page, size_t top,
                         const char *title)
{
    const json_t *runs = json_object_get(scaling, "runs");
    struct grid *grid = grid_create(">lost|>of run|<|@|<");
    EACH_JSON (run, runs)
        grid_column(grid, '>', memory_format("at %.0f", scaling_size(run)));
    EACH_JSON (row, json_object_get(scaling, section)) {
        if (grid_rows(grid) == (top ? top : ROWS_SHOWN) ||
            (!top && !(number_at(row, "lost_share") >= SMALLEST_LOSS)))
            break;
        bool is_noise = json_is_true(json_object_get(row, "within_noise"));
        grid_figure(grid, units_seconds(number_at(row, "lost_s")));
        grid_figure(grid, units_percent(number_at(row, "lost_share")));
        compare_add_name(grid, row, is_noise ? STYLE_FAINT : STYLE_PLAIN);
        grid_cell(grid, STYLE_FAINT, "%s", is_noise ? "within noise" : "");
        EACH_JSON (mean, json_object_get(row, "rank_mean_s"))
            grid_figure(grid, units_seconds(json_value_or_nan(mean)));
    }
    if (grid_rows(grid) > 0)
        page_heading(page, title, "mean time a %s; lost at %.0f %ss against perfect scaling",
                     strcmp(section, "functions") ? "rank" : unit_of(runs),
                     scaling_size(last_of(runs)), unit_of(runs));
    grid_print(grid, page);
}

/* Under the wrong assumption the work seems to grow, or shrink, just as the ranks do. */
static void question_mode(struct page *page, const json_t *runs, bool weak)
{
    double growth = scaling_size(last_of(runs)) / scaling_size(json_array_get(runs, 0));
    double computation = efficiency_at(last_of(runs), "computation");
    if (!weak && computation * growth < 1.2)
        page_note(page,
                  "Each rank computes as long as before. If the problem grows with the ranks, "
                  "add --weak.");
    else if (weak && computation / growth > 0.8)
        page_note(page, "All ranks together compute as long as before. If the problem is the same "
                        "in every run, leave out --weak.");
}

void scaling_print(const json_t *scaling, struct page *page, size_t top)
{
    const json_t *runs = json_object_get(scaling, "runs"), *last = last_of(runs);
    bool weak = strcmp(text_at(scaling, "mode"), "weak") == 0;
    page_print(page, STYLE_STRONG, "%s scaling from %.0f to %.0f %ss", weak ? "Weak" : "Strong",
               scaling_size(json_array_get(runs, 0)), scaling_size(last), unit_of(runs));
    page_print(page, STYLE_PLAIN, ": speed-up %s, efficiency %s",
               units_number(number_at(last, "speedup")).text,
               units_percent(efficiency_at(last, "scaling")).text);
    page_end_line(page);
    EACH_JSON (run, runs)
        compare_warn_incomplete(page, run);
    print_runs(runs, page);
    question_mode(page, runs, weak);
    print_losses(scaling, "functions", page, top, "Functions that lose");
    print_losses(scaling, "mpi_sites", page, top, "MPI sites that lose");
    print_losses(scaling, "regions", page, top, "Regions that lose");
}
