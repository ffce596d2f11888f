#include "export/export.h"

#include "store/memory.h"

static void add_stack_costs(int64_t *sums, size_t count, const struct profile_costs *costs)
{
    for (size_t stack = 0; costs && stack < count; stack++)
        if (costs->stack_self[stack] > 0)
            cell_add(&sums[stack], costs->stack_self[stack]);
}

int64_t *export_stack_costs(const struct export_request *request, const struct measure *measure)
{
    size_t count = profile_code(request->run)->stack_count;
    int64_t *sums = memory_array(count, sizeof *sums);
    if (request->rank_count == (size_t)profile_run(request->run)->ranks) {
        add_stack_costs(sums, count, measure->costs);
        return sums;
    }
    for (size_t i = 0; i < request->rank_count; i++) {
        struct profile_costs *costs = measure_of_rank(request->report, measure, request->ranks[i]);
        add_stack_costs(sums, count, costs);
        profile_costs_destroy(costs);
    }
    return sums;
}

const char *export_summary(const struct export_request *request)
{
    const struct profile_run *run = profile_run(request->run);
    size_t measured = 0;
    for (size_t i = 0; i < request->rank_count; i++)
        measured += run->rank[request->ranks[i]].measured;
    return memory_format("%zu of the %d ranks of %s run", measured, run->ranks,
                         run->complete ? "a complete" : "an incomplete");
}

const char *export_brief_name(const struct profile_function *function)
{
    const char *brief = name_brief_kept(function->name);
    return *brief ? name_safe_kept(brief) : "[unknown code]";
}
