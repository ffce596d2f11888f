/* Valgrind's callgrind format: for each function, the costs of its lines and of its calls. */
#include "export/export.h"
#include "store/keyset.h"
#include "store/memory.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

/* A line's own cost has NO_CALLEE. */
enum { FUNCTION, FILE_NAME, LINE, CALLEE, KEY_WIDTH };
#define NO_CALLEE (-1)

struct writer {
    FILE *output;
    const struct profile_code *code;
    const struct measure **events; /* the chosen one first, since readers sort by that */
    size_t event_count;
    struct keyset entries;
    int64_t *costs; /* event_count for each entry */
    size_t cost_capacity;
    struct keyset objects, files, functions; /* the names defined so far */
};

static void charge(struct writer *writer, const struct profile_frame *at, int64_t callee,
                   const int64_t *costs)
{
    size_t known = writer->entries.count, width = writer->event_count;
    size_t entry = keyset_add(&writer->entries,
                              (int64_t[]){at->function, string_id(at->file), at->line, callee});
    writer->costs = memory_reserve(writer->costs, &writer->cost_capacity,
                                   writer->entries.count * width, sizeof *writer->costs);
    int64_t *sums = &writer->costs[entry * width];
    for (size_t i = 0; i < width; i++)
        sums[i] = costs[i] + (entry == known ? 0 : sums[i]);
}

/* Readers add up the calls to a function for its inclusive cost, so a recursive call is left out:
 * it would count the same samples again. */
static void charge_stack(struct writer *writer, uint32_t stack, const int64_t *costs)
{
    const struct profile_code *code = writer->code;
    const struct profile_node *callee = NULL;
    uint32_t node = code->stacks[stack].node;
    do {
        const struct profile_location *location = &code->locations[code->stacks[stack].location];
        for (size_t i = 0; i < location->frame_count; i++) {
            if (!callee || !callee->recursive)
                charge(writer, &location->frames[i], callee ? (int64_t)callee->function : NO_CALLEE,
                       costs);
            callee = &code->nodes[node];
            node = callee->parent;
        }
        stack = code->stacks[stack].parent;
    } while (stack);
}

static void gather(struct writer *writer, const struct export_request *request, int64_t *totals)
{
    size_t width = writer->event_count, stack_count = writer->code->stack_count;
    int64_t *costs = memory_array(stack_count * width, sizeof *costs);
    bool *sampled = memory_array(stack_count, sizeof *sampled);
    for (size_t event = 0; event < width; event++) {
        int64_t *column = export_stack_costs(request, writer->events[event]);
        for (size_t stack = 0; stack < stack_count; stack++) {
            costs[stack * width + event] = column[stack];
            totals[event] += column[stack];
            sampled[stack] |= column[stack] != 0;
        }
        free(column);
    }
    for (uint32_t stack = 0; stack < stack_count; stack++)
        if (sampled[stack])
            charge_stack(writer, stack, &costs[stack * width]);
    free(sampled);
    free(costs);
}

/* "fn=(7) name" the first time and "fn=(7)" afterwards, so no name is ever taken for a number. */
static void write_name(FILE *output, const char *field, struct keyset *defined, const char *name)
{
    size_t known = defined->count;
    size_t index = keyset_add(defined, (int64_t[]){string_id(name)});
    fprintf(output, "%s=(%zu)", field, index + 1);
    if (index == known)
        fprintf(output, " %s", *name ? name_safe_kept(name) : "???");
    fputc('\n', output);
}

static void write_function(struct writer *writer, int64_t index, bool is_callee)
{
    const struct profile_function *function = &writer->code->functions[index];
    write_name(writer->output, is_callee ? "cob" : "ob", &writer->objects,
               writer->code->modules[function->module].path);
    write_name(writer->output, is_callee ? "cfi" : "fl", &writer->files, function->file);
    write_name(writer->output, is_callee ? "cfn" : "fn", &writer->functions, function->name);
}

static void write_costs(struct writer *writer, const int64_t *costs)
{
    for (size_t i = 0; i < writer->event_count; i++)
        fprintf(writer->output, " %" PRId64, costs[i]);
    fputc('\n', writer->output);
}

static void write_entry(struct writer *writer, size_t entry, size_t samples_event)
{
    const int64_t *key = keyset_key(&writer->entries, entry);
    const int64_t *costs = &writer->costs[entry * writer->event_count];
    fputc('\n', writer->output);
    write_function(writer, key[FUNCTION], false);
    if (key[FILE_NAME] && key[FILE_NAME] != string_id(writer->code->functions[key[FUNCTION]].file))
        write_name(writer->output, "fi", &writer->files, string_text(key[FILE_NAME]));
    if (key[CALLEE] != NO_CALLEE) {
        write_function(writer, key[CALLEE], true);
        /* Readers take the cost of "calls=0" for the caller's own. */
        fprintf(writer->output, "calls=%" PRId64 " %d\n",
                costs[samples_event] ? costs[samples_event] : 1,
                writer->code->functions[key[CALLEE]].line);
    }
    fprintf(writer->output, "%" PRId64, key[LINE]);
    write_costs(writer, costs);
}

static void write_event_name(FILE *output, const struct measure *event)
{
    fputc(' ', output);
    for (const char *at = event->name; *at; at++)
        fputc(isalnum((unsigned char)*at) ? *at : '_', output);
    if (measure_is_time(event))
        fputs("_ns", output);
}

static void write_header(struct writer *writer, const struct export_request *request,
                         const int64_t *totals)
{
    fprintf(writer->output,
            "# callgrind format\nversion: 1\ncreator: instr\ncmd: %s\ndesc: Ranks: %s\n"
            "desc: Calls: not counted; each figure is the samples taken inside that call\n"
            "positions: line\nevents:",
            name_safe_kept(profile_info(request->run, "command")), export_summary(request));
    for (size_t i = 0; i < writer->event_count; i++)
        write_event_name(writer->output, writer->events[i]);
    fputs("\nsummary:", writer->output);
    write_costs(writer, totals);
}

int export_callgrind(const struct export_request *request, FILE *output)
{
    const struct measures *measures = &request->measures;
    struct writer writer = {output,
                            profile_code(request->run),
                            memory_array(measures->count, sizeof *writer.events),
                            .entries.width = KEY_WIDTH,
                            .objects.width = 1,
                            .files.width = 1,
                            .functions.width = 1};
    writer.events[writer.event_count++] = request->chosen;
    for (size_t i = 0; i < measures->count; i++)
        if (&measures->items[i] != request->chosen)
            writer.events[writer.event_count++] = &measures->items[i];
    bool samples_chosen = request->chosen == &measures->items[measures->count - 1];

    int64_t *totals = memory_array(writer.event_count, sizeof *totals);
    gather(&writer, request, totals);
    write_header(&writer, request, totals);
    for (size_t entry = 0; entry < writer.entries.count; entry++)
        write_entry(&writer, entry, samples_chosen ? 0 : writer.event_count - 1);

    free(totals);
    free(writer.events);
    free(writer.costs);
    keyset_clear(&writer.entries);
    keyset_clear(&writer.objects);
    keyset_clear(&writer.files);
    keyset_clear(&writer.functions);
    return 0;
}
