/* Time by program and library, and which of them lack names. */
#include "report/modules.h"
#include "report/data/data.h"
#include "report/library_calls.h"
#include "report/measure.h"

#include <stdlib.h>

/* Most libraries are stripped, and their exported names do. This much without a name is notable. */
#define NOTABLE_SHARE 0.05

json_t *data_modules(struct report *report)
{
    const struct profile_code *code = profile_code(report->profile);
    struct module_costs ranking = module_costs_create(code, measure_named(report, NULL).costs);
    struct module_costs cpu =
        module_costs_create(code, report_time_costs(report, "weight", PROFILE_ANYWHERE));
    struct module_costs wall =
        module_costs_create(code, report_time_costs(report, PROFILE_WALL, PROFILE_ANYWHERE));
    json_t *rows = json_array();
    for (size_t i = 1; i < cpu.count; i++) {
        const struct profile_module *module = &cpu.modules[i];
        if (ranking.total[i] <= 0 && wall.total[i] <= 0)
            continue;
        json_array_append_new(
            rows,
            JSON_OBJECT(
                {"name", json_text(module->name)}, {"path", json_text_or_null(module->real_path)},
                {"is_program", json_boolean(module->is_program)},
                {"stripped", module->stripped < 0 ? json_null() : json_boolean(module->stripped)},
                {"self_s", json_seconds(cpu.self[i])}, {"total_s", json_seconds(cpu.total[i])},
                {"self_wall_s", json_seconds(wall.self[i])},
                {"total_wall_s", json_seconds(wall.total[i])},
                {"order", json_cell(ranking.self[i])}));
    }
    module_costs_clear(&ranking);
    module_costs_clear(&cpu);
    module_costs_clear(&wall);
    return data_put_in_order(rows);
}

const char *data_stripped_modules(struct report *report, size_t *count)
{
    const struct profile_code *code = profile_code(report->profile);
    const struct profile_costs *costs = measure_default(report).costs;
    *count = 0;
    if (!costs)
        return "";
    uint32_t *targets = library_call_nodes(code);
    bool *starts = startup_nodes(code);
    double *unnamed = memory_array(code->module_count, sizeof *unnamed);
    for (size_t i = 1; i < code->node_count; i++) {
        const struct profile_function *function =
            &code->functions[code->nodes[targets[i]].function];
        bool is_program = code->modules[function->module].is_program;
        if (function->kind == PROFILE_UNNAMED && !starts[i])
            unnamed[function->module] +=
                (double)(is_program ? costs->node_total[i] : costs->node_self[i]);
    }
    const char *names = "";
    for (size_t i = 1; i < code->module_count; i++) {
        const struct profile_module *module = &code->modules[i];
        if (module->stripped > 0 &&
            unnamed[i] > (module->is_program ? 0 : NOTABLE_SHARE * (double)costs->total))
            names = memory_format("%s%s%s", names, (*count)++ ? ", " : "", module->name);
    }
    free(unnamed);
    free(starts);
    free(targets);
    return names;
}
