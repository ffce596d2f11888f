#include "compare/compare.h"

#include "report/text/text.h"
#include "schema/os.h"

double compare_peak_memory(struct report *report)
{
    return cell_value(row_cell(row_first(report_totals(report, TABLE_OS_PROCESS)), "peak_memory"));
}

void compare_warn_incomplete(struct page *page, const json_t *run)
{
    if (json_is_true(json_object_get(run, "complete")))
        return;
    double finished = fmax(number_at(json_object_get(run, "states"), "finished"), 0);
    page_paragraph(page, STYLE_BAD, "Incomplete: ",
                   "only %.0f of the %.0f ranks of %s finished, so its figures are too small.",
                   finished, number_at(run, "ranks"), text_at(run, "path"));
}

void compare_add_name(struct grid *grid, const json_t *row, enum style style)
{
    if (!json_object_get(row, "caller")) {
        grid_text(grid, "");
        grid_function(grid, style, "",
                      text_at(row, json_object_get(row, "name") ? "name" : "path"));
        return;
    }
    grid_cell(grid, STYLE_ACCENT, "%s", text_at(row, "function"));
    grid_function(grid, style, "", text_site(row));
}
