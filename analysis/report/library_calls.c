#include "report/library_calls.h"

#include "diagnose/groups.h"
#include "diagnose/libraries.h"
#include "present/names.h"
#include "report/measure.h"
#include "store/memory.h"
#include "symbols/runtimes.h"

#include <stdlib.h>
#include <string.h>

#define NEARLY_ALL 0.9

static const struct profile_function *function_at(const struct profile_code *code, uint32_t node)
{
    return &code->functions[code->nodes[node].function];
}

/* The names are for a static program. */
static bool is_of_c_library(const struct profile_code *code, uint32_t node)
{
    static const char *const names[] = {"__libc_start_", "__clone", NULL};
    const struct profile_function *function = function_at(code, node);
    return library_is_libc(code->modules[function->module].name) ||
           string_starts_with_any(function->name, names) || !strcmp(function->name, "_start") ||
           !strcmp(function->name, "start_thread");
}

bool *startup_nodes(const struct profile_code *code)
{
    bool *starts = memory_array(code->node_count, sizeof *starts);
    starts[0] = true;
    for (uint32_t i = 1; i < code->node_count; i++) {
        const struct profile_node *node = &code->nodes[i];
        /* In a stripped program, _start has no name. */
        bool is_entry = !node->parent && node->first_child &&
                        function_at(code, i)->kind == PROFILE_UNNAMED &&
                        strstr(function_at(code, node->first_child)->name, "__libc_start_");
        starts[i] = starts[node->parent] && (is_entry || is_of_c_library(code, i));
    }
    return starts;
}

static bool is_own(const struct profile_code *code, const struct profile_function *function)
{
    if (function->kind == PROFILE_UNNAMED)
        return !library_is_common(code->modules[function->module].name);
    /* A template's name starts with its return type. */
    return is_users(code, function) && strncmp(name_brief_kept(function->name), "std::", 5) != 0;
}

uint32_t *library_call_nodes(const struct profile_code *code)
{
    bool *owns = memory_array(code->function_count, sizeof *owns), *starts = startup_nodes(code);
    for (size_t i = 1; i < code->function_count; i++)
        owns[i] = is_own(code, &code->functions[i]);
    /* The innermost of the program's own on a path, the node after it, and whether any from there
     * on is a real call. */
    struct way {
        uint32_t owner, entry;
        bool is_called;
    } *ways = memory_array(code->node_count, sizeof *ways);
    uint32_t *targets = memory_array(code->node_count, sizeof *targets);
    for (uint32_t i = 1; i < code->node_count; i++) {
        const struct profile_node *node = &code->nodes[i];
        enum profile_function_kind kind = function_at(code, i)->kind;
        struct way *way = &ways[i];
        *way = ways[node->parent];
        targets[i] = i;
        if (kind == PROFILE_MPI) {
            *way = (struct way){i, i, true};
        } else if (owns[node->function] && !starts[i]) {
            *way = (struct way){i};
        } else if (way->owner && kind != PROFILE_MARKER) {
            way->entry = way->entry ? way->entry : i;
            way->is_called |= !node->inlined;
            targets[i] = way->is_called ? way->entry : way->owner;
        }
    }
    free(ways);
    free(starts);
    free(owns);
    return targets;
}

const char *library_call_name(const struct profile_code *code, uint32_t function)
{
    static const char *const prefixes[] = {"_", "GI_", "IO_", "libc_", "ieee754_", "new_"};
    static const char *const variants[] = {"_fma",  "_avx",  "_sse", "_ssse",   "_evex",
                                           "_erms", "_simd", "_sve", "_generic"};
    const char *name = code->functions[function].name;
    if (*name != '_' || !library_is_libc(code->modules[code->functions[function].module].name))
        return name;
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes;) {
        size_t length = strlen(prefixes[i]);
        bool is_there = strncmp(name, prefixes[i], length) == 0 && name[length];
        name += is_there ? length : 0;
        i = is_there ? 0 : i + 1;
    }
    size_t length = strlen(name);
    for (size_t i = 0; i < sizeof variants / sizeof *variants; i++) {
        const char *found = strstr(name, variants[i]);
        length = found && (size_t)(found - name) < length ? (size_t)(found - name) : length;
    }
    return string_text(string_id_of(name, length));
}

struct label label_of_function(const struct profile_code *code, uint32_t function)
{
    const struct profile_function *facts = &code->functions[function];
    return (struct label){facts->name, facts->file, code->modules[facts->module].name, facts->line};
}

struct named_caller *named_callers(const struct profile_code *code,
                                   const struct profile_costs *costs)
{
    struct named_caller *callers = memory_array(code->function_count, sizeof *callers);
    if (!costs)
        return callers;
    bool *starts = startup_nodes(code);
    uint32_t *nearest = memory_array(code->node_count, sizeof *nearest);
    struct groups ways = GROUPS_OF(double, 2);
    for (uint32_t i = 1; i < code->node_count; i++) {
        const struct profile_node *node = &code->nodes[i];
        enum profile_function_kind kind = function_at(code, i)->kind;
        bool is_named = (kind == PROFILE_NAMED || kind == PROFILE_MPI) && !starts[i];
        nearest[i] = is_named ? node->function : nearest[node->parent];
        if (kind == PROFILE_UNNAMED && !node->recursive && nearest[i])
            *(double *)groups_get(&ways, (int64_t[]){node->function, nearest[i]}) +=
                (double)costs->node_total[i];
    }
    double *most = memory_array(code->function_count, sizeof *most);
    for (size_t i = 0; i < groups_count(&ways); i++) {
        const int64_t *key = groups_key(&ways, i);
        double cost = *(double *)groups_at(&ways, i);
        if (cost <= most[key[0]])
            continue;
        most[key[0]] = cost;
        callers[key[0]] = (struct named_caller){
            (uint32_t)key[1], cost < NEARLY_ALL * (double)costs->function_total[key[0]]};
    }
    groups_clear(&ways);
    free(most);
    free(nearest);
    free(starts);
    return callers;
}

struct named_caller report_named_caller(struct report *report, uint32_t function)
{
    if (!report->named_callers)
        report->named_callers =
            named_callers(profile_code(report->profile), measure_default(report).costs);
    return report->named_callers[function];
}

const char *named_caller_text(const struct profile_code *code, struct named_caller caller)
{
    return caller.function
               ? memory_format("%s%s", name_brief_kept(code->functions[caller.function].name),
                               caller.has_others ? " etc." : "")
               : NULL;
}
