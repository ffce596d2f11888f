#include "diagnose/loops.h"

#include "diagnose/function_class.h"
#include "diagnose/libraries.h"
#include "schema/waits.h"
#include "store/memory.h"

#include <stdlib.h>

/* Less of a rank's time between tests cannot be judged by samples, and hardly matters. */
static const double LEAST_SHARE = 0.1, LEAST_NS = 4e7;

struct search {
    struct job *job;
    bool *is_loop; /* by node: in a function that leads to a test, or a library's below that */
};

static bool *find_loop_nodes(const struct profile_code *code)
{
    bool *leads_to_test = memory_array(code->function_count, sizeof(bool));
    bool *is_loop = memory_array(code->node_count, sizeof(bool));
    for (size_t i = 1; i < code->node_count; i++) {
        const struct profile_function *function = &code->functions[code->nodes[i].function];
        if (function->kind == PROFILE_MPI && mpi_function_is_test(function->name))
            for (uint32_t at = code->nodes[i].parent; at; at = code->nodes[at].parent)
                leads_to_test[code->nodes[at].function] = true;
    }
    for (size_t i = 1; i < code->node_count; i++) {
        const struct profile_node *node = &code->nodes[i];
        const struct profile_function *function = &code->functions[node->function];
        bool is_work = function->kind == PROFILE_UNNAMED
                           ? code->modules[function->module].is_program
                           : is_users(code, function);
        is_loop[i] =
            leads_to_test[node->function] || (!is_work && (!node->parent || is_loop[node->parent]));
    }
    free(leads_to_test);
    return is_loop;
}

static int visit_totals(const struct table *totals, int rank, void *user)
{
    struct search *self = user;
    const struct job *job = self->job;
    struct rank_times *times = &job->rank[rank];
    double between = 0, whole = 0, in_loops = 0;
    EACH_ROW (row, totals)
        if (row_cell(row, "thread") == times->thread && row_cell(row, "tests") > 0) {
            between += row_amount(row, "between");
            whole += row_amount(row, "time");
        }
    if (between < fmax(LEAST_SHARE * times->time, LEAST_NS))
        return 0;
    struct profile_costs *costs = profile_costs(
        job->profile, &(struct profile_selection){NULL, PROFILE_WALL, rank, (int)times->thread,
                                                  PROFILE_OUTSIDE_MPI});
    if (!self->is_loop)
        self->is_loop = find_loop_nodes(job->code);
    for (size_t i = 1; costs && i < job->code->node_count; i++)
        in_loops += self->is_loop[i] ? amount_of(costs->node_self[i]) : 0;
    /* Samples put some of the time between two calls into the calls, so count what they put
     * elsewhere. Clocks do so too, as a CPU may read one before the work ahead of it is done. */
    double elsewhere = costs ? amount_of(costs->total) - in_loops : 0;
    times->works_between_tests =
        in_loops < between / 3 &&
        elsewhere - (times->useful + times->own - between) > fmax(between, whole / 2) / 2;
    profile_costs_destroy(costs);
    return 0;
}

void loops_find_work(struct job *job)
{
    double between = 0;
    EACH_ROW (row, profile_totals(job->profile, WAITS_TOTALS))
        between += row_amount(row, "between");
    struct search self = {job};
    if (between >= LEAST_NS)
        profile_each_rank(job->profile, WAITS_TOTALS, visit_totals, &self);
    free(self.is_loop);
}
