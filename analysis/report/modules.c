#include "report/modules.h"

#include "store/memory.h"
#include "store/row.h"

#include <stdlib.h>
#include <string.h>

#define DOMINANT_SHARE 0.3

static uint32_t add_module(struct module_costs *self, struct profile_module module)
{
    *APPEND(self->modules, self->count) = module;
    return (uint32_t)self->count - 1;
}

static uint32_t add_stand_in(struct module_costs *self, const char *name)
{
    return add_module(self, (struct profile_module){
                                "", name, "", "", .stripped = INSTR_NOT_MEASURED, .real_path = ""});
}

/* Returns each function's module. */
static uint32_t *list_modules(struct module_costs *self, const struct profile_code *code)
{
    for (size_t i = 0; i < code->module_count; i++)
        add_module(self, code->modules[i]);
    uint32_t mpi = add_stand_in(self, "[MPI]");
    uint32_t *modules = memory_array(code->function_count, sizeof *modules);
    for (size_t i = 1; i < code->function_count; i++) {
        const struct profile_function *function = &code->functions[i];
        modules[i] = function->kind == PROFILE_MPI ? mpi
                     : function->module            ? function->module
                                                   : add_stand_in(self, function->name);
    }
    return modules;
}

/* A path counts in a module's total where it first enters it. */
static void add_costs(struct module_costs *self, const struct profile_code *code,
                      const struct profile_costs *costs, const uint32_t *modules)
{
    size_t *open_frames = memory_array(self->count, sizeof *open_frames);
    for (uint32_t i = 1; i < code->node_count; i++) {
        for (uint32_t left = i - 1; left && left != code->nodes[i].parent;
             left = code->nodes[left].parent)
            open_frames[modules[code->nodes[left].function]]--;
        uint32_t module = modules[code->nodes[i].function];
        cell_add(&self->self[module], costs->node_self[i]);
        if (open_frames[module]++ == 0)
            cell_add(&self->total[module], costs->node_total[i]);
    }
    free(open_frames);
}

struct module_costs module_costs_create(const struct profile_code *code,
                                        const struct profile_costs *costs)
{
    struct module_costs self = {0};
    uint32_t *modules = list_modules(&self, code);
    self.self = memory_array(self.count, sizeof *self.self);
    self.total = memory_array(self.count, sizeof *self.total);
    if (costs)
        add_costs(&self, code, costs, modules);
    for (size_t i = 0; !costs && i < self.count; i++)
        self.self[i] = self.total[i] = INSTR_NOT_MEASURED;
    free(modules);
    return self;
}

void module_costs_clear(struct module_costs *costs)
{
    free(costs->modules);
    free(costs->self);
    free(costs->total);
    *costs = (struct module_costs){0};
}

const struct profile_module *module_costs_dominant(const struct module_costs *costs)
{
    double whole = 0;
    size_t best = 0;
    for (size_t i = 1; i < costs->count; i++) {
        whole += (double)costs->self[i];
        if (*costs->modules[i].path == '/' && !costs->modules[i].is_program &&
            (!best || costs->self[i] > costs->self[best]))
            best = i;
    }
    return best && whole > 0 && (double)costs->self[best] >= DOMINANT_SHARE * whole
               ? &costs->modules[best]
               : NULL;
}

const char *module_advice(const struct profile_module *module)
{
    /* Every BLAS is called libblas.so.3. Debian and Ubuntu give each a folder of its own. */
    return strstr(module->real_path, "/blas/libblas.so")
               ? memory_format("%s is the reference BLAS (%s). An optimised one, such as OpenBLAS "
                               "or BLIS, is usually several times faster.",
                               module->name, module->real_path)
               : "";
}
