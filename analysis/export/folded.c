/* Folded stacks: a line for each call path, its frames joined by ';', then a space and a count. */
#include "export/export.h"
#include "present/names.h"
#include "report/library_calls.h"
#include "store/memory.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* The format has no escapes. Readers also take a number at the end of a name for a second count. */
static void write_frame(FILE *output, const char *name)
{
    const char *last_space = strrchr(name, ' ');
    if (last_space && last_space[1 + strspn(last_space + 1, "0123456789.")] != '\0')
        last_space = NULL;
    for (const char *at = name; *at; at++)
        fputc(*at == ';' ? ':' : at == last_space ? '_' : *at, output);
}

static void write_path(FILE *output, const struct profile_code *code, const char **names,
                       const uint32_t *path, uint32_t depth)
{
    for (uint32_t level = depth ? 1 : 0; level <= depth; level++) {
        write_frame(output, names[code->nodes[path[level]].function]);
        fputc(level < depth ? ';' : ' ', output);
    }
}

/* Readers join frames that read alike, so overloads and namesakes must not. */
static const char **frame_names(const struct profile_code *code)
{
    struct label *labels = memory_array(code->function_count, sizeof *labels);
    const char **names = memory_array(code->function_count, sizeof *names);
    for (uint32_t i = 0; i < code->function_count; i++)
        labels[i] = label_of_function(code, i);
    labels_tell_apart(labels, code->function_count);
    for (size_t i = 0; i < code->function_count; i++)
        names[i] = memory_format("%s%s", export_brief_name(&code->functions[i]),
                                 name_safe_kept(labels[i].suffix));
    free(labels);
    return names;
}

int export_folded(const struct export_request *request, FILE *output)
{
    const struct profile_code *code = profile_code(request->run);
    int64_t *stack_costs = export_stack_costs(request, request->chosen);
    int64_t *node_costs = memory_array(code->node_count, sizeof *node_costs);
    for (size_t stack = 0; stack < code->stack_count; stack++)
        node_costs[code->stacks[stack].node] += stack_costs[stack];

    const char **names = frame_names(code);
    uint32_t *path = memory_array(code->node_count, sizeof *path);
    for (uint32_t node = 0; node < code->node_count; node++) {
        uint32_t depth = code->nodes[node].depth;
        path[depth] = node;
        int64_t cost = node_costs[node];
        int64_t count = measure_is_time(request->chosen) ? (cost + 500) / 1000 : cost;
        if (count <= 0)
            continue;
        write_path(output, code, names, path, depth);
        fprintf(output, "%" PRId64 "\n", count);
    }
    free(path);
    free(names);
    free(node_costs);
    free(stack_costs);
    return 0;
}
