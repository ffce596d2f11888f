/* Where the samples fell, by program and library. */
#include "report/modules.h"
#include "report/text/text.h"

#include <stdlib.h>

enum { MODULES_SHOWN = 3, BAR_WIDTH = 8 };

static void print_modules(struct text *text, const struct measure *measure,
                          const struct module_costs *costs)
{
    double whole = (double)measure->costs->total;
    size_t count;
    uint32_t *order = measure_order(costs->self, costs->count, &count);
    struct grid *grid = grid_create(">self|>share|<|>total|<module|<|~path");
    for (size_t i = 0; i < count && i < text_limit(text, MODULES_SHOWN); i++) {
        const struct profile_module *module = &costs->modules[order[i]];
        grid_figure(grid, units_value((double)costs->self[order[i]], measure->unit));
        text_share(text, grid, ratio_of(costs->self[order[i]], whole), BAR_WIDTH);
        grid_figure(grid, units_percent(ratio_of(costs->total[order[i]], whole)));
        grid_cell(grid, *module->path ? STYLE_PLAIN : STYLE_FAINT, "%s", module->name);
        grid_text(grid, text->detailed && module->stripped > 0 ? "stripped" : "");
        grid_cell(grid, STYLE_FAINT, "%s", text->detailed ? module->real_path : "");
    }
    text_finish_list(text, grid, count, "--modules");
    free(order);
}

/* The overview has them only if one library dominates. */
void text_modules(struct text *text)
{
    struct measure measure = text_measure(text);
    struct module_costs costs =
        module_costs_create(profile_code(text->report->profile), measure.costs);
    const struct profile_module *dominant = module_costs_dominant(&costs);
    if ((text->detailed || dominant) && text_start_code(text, "Libraries", &measure)) {
        print_modules(text, &measure, &costs);
        if (dominant && *module_advice(dominant))
            page_paragraph(&text->page, STYLE_PLAIN, "  ", "%s", module_advice(dominant));
    }
    module_costs_clear(&costs);
}
