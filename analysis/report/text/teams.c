/* OpenMP parallel regions. */
#include "report/text/text.h"

enum { REGIONS_SHOWN = 5 };

void text_parallel_regions(struct text *text)
{
    const json_t *regions = report_get(text->report, "parallel_regions");
    if (json_array_size(regions) == 0) {
        text_nothing(text, "Parallel regions", "No samples show an OpenMP team.");
        return;
    }
    if (!text->detailed && !(number_at(report_get(text->report, "run"), "threads") > 1))
        return;
    page_heading(&text->page, "Parallel regions", "sampled%s; idle and locks over all threads",
                 report_shows_all(text->report) ? "" : " in the whole run");
    struct grid *grid = grid_create(">time|>efficiency|>balance|>idle|>locks|@in function|<at");
    EACH_JSON (region, regions) {
        if (grid_rows(grid) == text_limit(text, REGIONS_SHOWN))
            break;
        double efficiency = number_at(region, "efficiency");
        text_seconds(grid, region, "time_s");
        grid_cell(grid, style_of_efficiency(efficiency), "%s", units_percent(efficiency).text);
        grid_figure(grid, units_percent(number_at(region, "load_balance")));
        text_seconds(grid, region, "idle_s");
        text_seconds(grid, region, "lock_s");
        grid_function(grid, STYLE_PLAIN, "", text_at(region, "function"));
        grid_text(grid, number_at(region, "line") > 0 ? text_site(region) : "");
    }
    text_finish_list(text, grid, json_array_size(regions), "--parallel-regions");
    page_note(&text->page, "Outside them and MPI, ranks ran on one thread for %s.",
              units_seconds(number_at(report_get(text->report, "time"), "serial_s")).text);
}
