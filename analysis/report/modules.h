/* Costs by program and library. MPI calls and each marker count as a module, so all add up. */
#ifndef INSTR_REPORT_MODULES_H
#define INSTR_REPORT_MODULES_H

#include "profile/profile.h"

struct module_costs {
    size_t count;
    struct profile_module *modules; /* profile_code's, then those without a path */
    int64_t *self, *total;          /* not measured without costs */
};

/* `costs` may be NULL. The modules' order depends only on `code`. */
struct module_costs module_costs_create(const struct profile_code *code,
                                        const struct profile_costs *costs);
void module_costs_clear(struct module_costs *costs);

/* The library that has a large part of the whole cost by itself, or NULL. */
const struct profile_module *module_costs_dominant(const struct module_costs *costs);

/* What a user should know of a costly library, or "". */
const char *module_advice(const struct profile_module *module);

#endif
