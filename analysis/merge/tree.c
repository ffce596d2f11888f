/* From call paths by address to the calling-context tree, by function. */
#include "merge/code.h"
#include "merge/tables.h"
#include "store/memory.h"

#include <stdlib.h>

/* Level by level, so that each stack is ordered by its parent's final number. */
static void number_stacks(struct code *code, const struct paths *paths, const int64_t *locations)
{
    static const instr_column order[] = {{"depth or parent"}, {"location"}, {"number"}};
    size_t count = paths->stacks.count;
    int64_t *numbers = code->map.stacks = memory_array(count, sizeof *numbers);
    struct table *all = TABLE_CREATE("", "", order), *level = table_create_like(all);
    for (size_t i = 0; i < count; i++) {
        const int64_t *key = keyset_key(&paths->stacks, i);
        int64_t depth = i ? table_cell(all, key[STACK_PARENT], 0) + 1 : 0;
        table_append(all, (int64_t[]){depth, locations[key[STACK_LOCATION]], (int64_t)i});
    }
    table_sort(all, 1);
    table_append(code->stacks, (int64_t[4]){0});
    for (size_t next = 1; next < count; level->row_count = 0) {
        for (int64_t depth = table_cell(all, next, 0);
             next < count && table_cell(all, next, 0) == depth; next++) {
            const int64_t *cells = table_row(all, next);
            int64_t parent = numbers[keyset_key(&paths->stacks, cells[2])[STACK_PARENT]];
            table_append(level, (int64_t[]){parent, cells[1], cells[2]});
        }
        table_sort(level, 2);
        for (size_t row = 0; row < level->row_count; row++) {
            const int64_t *cells = table_row(level, row);
            const int64_t *last = table_row(code->stacks, code->stacks->row_count - 1);
            if (!row || last[STACKS_PARENT] != cells[0] || last[STACKS_LOCATION] != cells[1])
                table_append(code->stacks,
                             (int64_t[]){(int64_t)code->stacks->row_count, cells[0], cells[1], 0});
            numbers[cells[2]] = (int64_t)code->stacks->row_count - 1;
        }
    }
    table_destroy(level);
    table_destroy(all);
}

/* A node before the tree is put in depth-first order. */
struct draft {
    int64_t parent, function, first_child, next_sibling, number;
    bool is_called; /* not only inlined */
};

static struct draft *draft_nodes(struct code *code, size_t *count)
{
    struct keyset known = {.width = 2};
    size_t capacity = 0;
    struct draft *drafts = memory_reserve(NULL, &capacity, 1, sizeof *drafts);
    drafts[keyset_add(&known, (int64_t[]){-1, 0})] = (struct draft){.is_called = true};
    for (size_t row = 1; row < code->stacks->row_count; row++) {
        int64_t *stack = table_row(code->stacks, row);
        const int64_t *location = table_row(code->locations, stack[STACKS_LOCATION]);
        int64_t node = table_cell(code->stacks, stack[STACKS_PARENT], STACKS_NODE);
        for (int64_t i = location[LOCATIONS_FRAMES]; i--;) {
            int64_t frame = location[LOCATIONS_FIRST_FRAME] + i;
            int64_t key[] = {node, table_cell(code->frames, frame, FRAMES_FUNCTION)};
            size_t before = known.count;
            node = (int64_t)keyset_add(&known, key);
            drafts = memory_reserve(drafts, &capacity, known.count, sizeof *drafts);
            if (known.count > before)
                drafts[node] = (struct draft){key[0], key[1]};
            drafts[node].is_called |= i + 1 == location[LOCATIONS_FRAMES];
        }
        stack[STACKS_NODE] = node;
    }
    *count = known.count;
    keyset_clear(&known);
    return drafts;
}

static void number_nodes(struct code *code, struct draft *drafts, size_t count)
{
    for (size_t node = count; --node;) {
        drafts[node].next_sibling = drafts[drafts[node].parent].first_child;
        drafts[drafts[node].parent].first_child = (int64_t)node;
    }
    size_t *open_calls = memory_array(code->functions->row_count, sizeof *open_calls);
    int64_t node = 0;
    do {
        struct draft *draft = &drafts[node];
        draft->number = (int64_t)code->nodes->row_count;
        table_append(code->nodes,
                     (int64_t[]){draft->number, drafts[draft->parent].number, draft->function,
                                 !draft->is_called, open_calls[draft->function]++ > 0});
        int64_t next = draft->first_child;
        for (; !next && node; node = drafts[node].parent) {
            open_calls[drafts[node].function]--;
            next = drafts[node].next_sibling;
        }
        node = next;
    } while (node);
    free(open_calls);
}

void code_build_tree(struct code *code, const struct paths *paths, const int64_t *locations)
{
    number_stacks(code, paths, locations);
    size_t count;
    struct draft *drafts = draft_nodes(code, &count);
    number_nodes(code, drafts, count);
    for (size_t row = 0; row < code->stacks->row_count; row++) {
        int64_t *node = &table_row(code->stacks, row)[STACKS_NODE];
        *node = drafts[*node].number;
    }
    free(drafts);
}
