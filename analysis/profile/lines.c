/* Costs by source line. */
#include "profile/profile.h"
#include "store/keyset.h"
#include "store/memory.h"
#include "store/row.h"

#include <stdlib.h>
#include <string.h>

struct listing {
    const struct profile_code *code;
    struct keyset known;
    struct profile_line *lines;
    size_t *line_of_frame; /* a number in `lines`, plus 1 */
    size_t *counted_for;   /* for each line, the last stack whose cost its total has */
};

static int by_falling_cost(const void *left, const void *right)
{
    const struct profile_line *a = left, *b = right;
    if (a->self != b->self)
        return a->self > b->self ? -1 : 1;
    if (a->total != b->total)
        return a->total > b->total ? -1 : 1;
    if (a->at.function != b->at.function)
        return a->at.function < b->at.function ? -1 : 1;
    return a->at.line != b->at.line ? a->at.line - b->at.line : strcmp(a->at.file, b->at.file);
}

static size_t line_at(struct listing *self, const struct profile_frame *at)
{
    size_t *line = &self->line_of_frame[at - self->code->frames], known = self->known.count;
    if (*line)
        return *line - 1;
    size_t number =
        keyset_add(&self->known, (int64_t[]){at->function, at->line, (intptr_t)at->file});
    if (number == known)
        self->lines[number] = (struct profile_line){*at};
    *line = number + 1;
    return number;
}

static void add_stack(struct listing *self, size_t leaf, int64_t cost)
{
    const struct profile_code *code = self->code;
    const struct profile_stack *stack = &code->stacks[leaf];
    bool is_call =
        code->functions[code->nodes[stack->node].function].kind == PROFILE_MPI && stack->parent;
    size_t first = is_call ? stack->parent : leaf;
    size_t own = line_at(self, code->locations[code->stacks[first].location].frames);
    cell_add(&self->lines[own].self, cost);
    for (size_t at = first; at; at = code->stacks[at].parent) {
        const struct profile_location *location = &code->locations[code->stacks[at].location];
        for (size_t i = 0; i < location->frame_count; i++) {
            size_t line = line_at(self, &location->frames[i]);
            if (self->counted_for[line] != leaf)
                cell_add(&self->lines[line].total, cost);
            self->counted_for[line] = leaf;
        }
    }
}

struct profile_line *profile_lines(profile *self, const struct profile_costs *costs, size_t *count)
{
    const struct profile_code *code = profile_code(self);
    struct listing listing = {code, .known = {.width = 3},
                              .lines = memory_array(code->frame_count, sizeof *listing.lines),
                              .line_of_frame = memory_array(code->frame_count, sizeof(size_t)),
                              .counted_for = memory_array(code->frame_count, sizeof(size_t))};
    for (size_t stack = 1; costs && stack < code->stack_count; stack++)
        if (costs->stack_self[stack])
            add_stack(&listing, stack, costs->stack_self[stack]);
    *count = listing.known.count;
    qsort(listing.lines, *count, sizeof *listing.lines, by_falling_cost);
    keyset_clear(&listing.known);
    free(listing.line_of_frame);
    free(listing.counted_for);
    return listing.lines;
}
