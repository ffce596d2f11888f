/* Own and total time by call path, in two runs. Paths match by their functions' brief names. */
#include "compare/compare.h"
#include "diagnose/groups.h"
#include "present/names.h"
#include "report/library_calls.h"

#include <stdlib.h>
#include <string.h>

enum { PARENT, NAME };

struct path {
    const char *function;           /* in full */
    double self[2][2], total[2][2]; /* by clock, and run */
};

/* Whether the other run has another build of the module. */
static bool was_rebuilt(const struct profile_module *module, const struct profile_code *other)
{
    bool has_namesake = false;
    for (size_t i = 1; i < other->module_count; i++) {
        const struct profile_module *its = &other->modules[i];
        if (strcmp(its->name, module->name) != 0 && !(its->is_program && module->is_program))
            continue;
        if (strcmp(its->build_id, module->build_id) == 0)
            return false;
        has_namesake = true;
    }
    return has_namesake;
}

/* Stripped code goes by its offset, which moves with each build. All that it calls would then fail
 * to match too, so there it goes by its module. */
static const char *name_of(const struct profile_code *code, size_t node,
                           const struct profile_code *other)
{
    const struct profile_function *function = &code->functions[code->nodes[node].function];
    const struct profile_module *module = &code->modules[function->module];
    if (function->kind != PROFILE_UNNAMED || !was_rebuilt(module, other))
        return function->name;
    return memory_format("[stripped code of %s]",
                         module->is_program ? "the program" : module->name);
}

static void add_run(struct groups *paths, struct runs runs, int run)
{
    struct report *report = runs.reports[run];
    const struct profile_code *code = profile_code(report->profile);
    const struct profile_code *other = profile_code(runs.reports[!run]->profile);
    const struct profile_costs *costs[] = {sampled_costs(report, CPU_CLOCK),
                                           sampled_costs(report, WALL_CLOCK)};
    bool *starts = startup_nodes(code);
    int64_t *numbers = memory_array(code->node_count, sizeof *numbers);
    for (size_t i = 1; i < code->node_count; i++) {
        if (starts[i])
            continue;
        const char *function = name_of(code, i, other);
        int64_t key[] = {numbers[code->nodes[i].parent], string_id(name_brief_kept(function))};
        struct path *path = groups_get(paths, key);
        numbers[i] = (int64_t)groups_number(paths, path) + 1;
        path->function = function;
        for (int clock = CPU_CLOCK; clock <= WALL_CLOCK; clock++) {
            path->self[clock][run] += costs[clock] ? cell_seconds(costs[clock]->node_self[i]) : 0;
            path->total[clock][run] += costs[clock] ? cell_seconds(costs[clock]->node_total[i]) : 0;
        }
    }
    free(numbers);
    free(starts);
}

static json_t *times_of(const struct path *path, int clock, const double periods[2])
{
    json_t *row = diff_sampled(path->self[clock], periods);
    json_put(row, "total", diff_sampled(path->total[clock], periods));
    return row;
}

json_t *diff_call_paths(struct runs runs)
{
    struct groups paths = GROUPS_OF(struct path, 2);
    double periods[2][2];
    for (int run = OLD; run <= NEW; run++) {
        add_run(&paths, runs, run);
        for (int clock = CPU_CLOCK; clock <= WALL_CLOCK; clock++)
            periods[clock][run] = sampled_period(runs.reports[run], clock);
    }
    json_t *rows = json_array();
    for (size_t i = 0; i < groups_count(&paths); i++) {
        const struct path *path = groups_at(&paths, i);
        const double *cpu = path->total[CPU_CLOCK], *wall = path->total[WALL_CLOCK];
        if (!(cpu[OLD] + cpu[NEW] + wall[OLD] + wall[NEW] > 0))
            continue;
        int64_t parent = groups_key(&paths, i)[PARENT];
        json_t *row = JSON_OBJECT({"id", json_cell((int64_t)i + 1)},
                                  {"parent", parent ? json_cell(parent) : json_null()},
                                  {"name", json_text(path->function)});
        json_object_update_new(row, times_of(path, CPU_CLOCK, periods[CPU_CLOCK]));
        json_put(row, "wall", times_of(path, WALL_CLOCK, periods[WALL_CLOCK]));
        json_array_append_new(rows, row);
    }
    groups_clear(&paths);
    return rows;
}
