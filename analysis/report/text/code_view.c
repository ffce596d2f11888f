#include "report/text/code_view.h"

#include "report/library_calls.h"

#include <stdlib.h>

/* Reading each rank's samples must not make the overview of a large run slow. */
enum { MOST_RANKS_READ = 64 };

bool code_view_open(struct code_view *view, struct text *text, const char *title)
{
    profile *run = text->report->profile;
    *view = (struct code_view){text, profile_code(run)};
    if (!text_start_code(text, title, &view->measure))
        return false;
    view->states = text_states_of(text, &view->measure);
    view->detail = view->measure.costs;
    if (text->detailed)
        return true;
    view->targets = library_call_nodes(view->code);
    const struct profile_costs **costs[] = {&view->measure.costs, &view->states.kernel,
                                            &view->states.blocked};
    for (size_t i = 0; i < sizeof costs / sizeof *costs; i++)
        *costs[i] = view->moved[i] = profile_costs_moved(run, *costs[i], view->targets);
    return true;
}

void code_view_close(struct code_view *view)
{
    for (size_t i = 0; i < sizeof view->moved / sizeof(struct profile_costs *); i++)
        profile_costs_destroy(view->moved[i]);
    free(view->targets);
}

struct label code_view_label(const struct code_view *view, uint32_t function)
{
    struct label label = label_of_function(view->code, function);
    if (view->targets)
        label.function = library_call_name(view->code, function);
    return label;
}

static void add_rank(struct spread *spread, int rank, int64_t cost)
{
    if (!spread->ranks || cost > spread->max) {
        spread->max = cost;
        spread->max_rank = rank;
    }
    spread->min = !spread->ranks || cost < spread->min ? cost : spread->min;
    spread->ranks++;
}

/* Only the least, the most and its rank. */
static void read_ranks(const struct code_view *view, const uint32_t *functions, size_t count,
                       struct spread *spreads)
{
    struct report *report = view->text->report;
    for (size_t i = 0; i < count; i++)
        spreads[i].ranks = 0;
    for (int rank = 0; rank < report->run->ranks; rank++) {
        struct profile_costs *detail = measure_of_rank(report, &view->measure, rank);
        struct profile_costs *costs = profile_costs_moved(report->profile, detail, view->targets);
        for (size_t i = 0; costs && i < count; i++)
            add_rank(&spreads[i], rank, costs->function_self[functions[i]]);
        profile_costs_destroy(costs);
        profile_costs_destroy(detail);
    }
}

/* The merge stores the spreads of each function's own cost and of its total. A function that takes
 * over some of its callees' costs, but not all, has neither. */
struct spread *code_view_spreads(const struct code_view *view, const uint32_t *functions,
                                 size_t count)
{
    struct report *report = view->text->report;
    const struct spread **selves = measure_spreads(report, &view->measure, "self");
    const struct spread **totals = measure_spreads(report, &view->measure, "total");
    struct spread *spreads = memory_array(count, sizeof *spreads);
    bool is_stored = true;
    for (size_t i = 0; i < count; i++) {
        uint32_t function = functions[i];
        int64_t cost = view->measure.costs->function_self[function];
        const struct spread *spread =
            cost == view->detail->function_self[function]    ? selves[function]
            : cost == view->detail->function_total[function] ? totals[function]
                                                             : NULL;
        spreads[i] = spread ? *spread : SPREAD_OF_NOTHING;
        is_stored &= spread || !totals[function];
    }
    if (!is_stored && report->run->ranks <= MOST_RANKS_READ)
        read_ranks(view, functions, count, spreads);
    free(selves);
    free(totals);
    return spreads;
}
