/* The part of the call tree whose time changed. */
#include "compare/compare.h"

#include <stdlib.h>

enum { MOST_INDENTED = 20 };

struct branch {
    const json_t *row, *times;
    size_t parent;
    double delta; /* of its total time */
    double rest;  /* the part of that which no changed callee explains */
    bool has_changed, is_shown;
};

struct tree {
    struct branch *branches; /* by id; 0 is the root */
    size_t count;
    struct grid *grid;
};

static bool is_beyond_noise(const json_t *times)
{
    return json_is_false(json_object_get(times, "within_noise"));
}

static struct tree tree_of(const json_t *diff)
{
    const json_t *rows = json_object_get(diff, "call_paths");
    size_t count = (size_t)number_at(json_array_get(rows, json_array_size(rows) - 1), "id") + 1;
    struct tree tree = {memory_array(count, sizeof *tree.branches), count};
    EACH_JSON (row, rows) {
        const json_t *times = diff_by_measure(diff, row), *total = json_object_get(times, "total");
        struct branch *branch = &tree.branches[(size_t)number_at(row, "id")];
        *branch = (struct branch){row,
                                  times,
                                  (size_t)fmax(number_at(row, "parent"), 0),
                                  number_at(total, "delta_s"),
                                  number_at(total, "delta_s"),
                                  is_beyond_noise(total) || is_beyond_noise(times)};
        if (branch->has_changed)
            tree.branches[branch->parent].rest -= branch->delta;
    }
    return tree;
}

/* Shows the path with the largest change of its own, and its callers. False if none is left. */
static bool show_next(struct tree *tree)
{
    struct branch *next = NULL;
    for (struct branch *each = tree->branches; each < tree->branches + tree->count; each++)
        if (each->has_changed && !each->is_shown && (!next || fabs(each->rest) > fabs(next->rest)))
            next = each;
    for (struct branch *at = next; at && at->row; at = &tree->branches[at->parent])
        at->is_shown = true;
    return next != NULL;
}

static void add_callees(struct tree *tree, size_t parent, size_t depth)
{
    for (;;) {
        struct branch *next = NULL;
        for (struct branch *each = tree->branches; each < tree->branches + tree->count; each++)
            if (each->is_shown && each->parent == parent &&
                (!next || fabs(each->delta) > fabs(next->delta)))
                next = each;
        if (!next)
            return;
        next->is_shown = false;
        size_t hidden = depth / MOST_INDENTED * MOST_INDENTED;
        diff_add_seconds(tree->grid, json_object_get(next->times, "total"));
        diff_add_delta(tree->grid, next->times);
        grid_function(tree->grid, next->has_changed ? STYLE_PLAIN : STYLE_FAINT,
                      memory_format("%s%*s", hidden ? memory_format("+%zu ", hidden) : "",
                                    (int)(2 * (depth - hidden)), ""),
                      text_at(next->row, "name"));
        add_callees(tree, (size_t)(next - tree->branches), depth + 1);
    }
}

void diff_print_call_paths(const json_t *diff, struct page *page, size_t top)
{
    const json_t *first = json_array_get(json_object_get(diff, "call_paths"), 0);
    if (isnan(number_at(diff_by_measure(diff, first), "delta_s")))
        return;
    page_heading(page, "Call paths", "total %s time, where it changed by more than sampling noise",
                 diff_is_by_wall(diff) ? "wall" : "CPU");
    struct tree tree = tree_of(diff);
    size_t shown = 0, left = 0;
    while (shown < top && show_next(&tree))
        shown++;
    for (size_t i = 0; i < tree.count; i++)
        left += tree.branches[i].has_changed && !tree.branches[i].is_shown;
    tree.grid = grid_create(">old|>new|>delta|>change|>own delta|@");
    add_callees(&tree, 0, 0);
    grid_print(tree.grid, page);
    if (!shown)
        page_paragraph(page, STYLE_PLAIN, "  ", "None did.");
    if (left)
        page_note(page, "... and %zu more (--all)", left);
    free(tree.branches);
}
