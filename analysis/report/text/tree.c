/* Call trees: from the root down, and from one function up to its callers. */
#include "report/library_calls.h"
#include "report/text/code_view.h"

#include <stdlib.h>

enum {
    PATHS_SHOWN = 14,
    BAR_WIDTH = 8,
    UNINDENTED_WIDTH = 72, /* for the figures and a name */
    FEWEST_LEVELS = 4,
    DEEPEST = 2048,
    CHAIN_NAME_WIDTH = 24
};

#define OVERVIEW_SHARE 0.01
#define DETAILED_SHARE 0.001
/* On the first screen, the only callee shown shares its caller's line if it has this much of it. */
#define CHAIN_SHARE 0.9

struct branch {
    uint32_t function;
    bool inlined;
    int64_t self, total;                /* `self` is not measured among callers */
    uint32_t parent, first, last, next; /* children come costliest first; 0 is none */
    int64_t kernel, blocked;            /* parts of the total */
};

struct tree {
    struct code_view view;
    struct branch *branches; /* the first is the root */
    size_t count;
    bool *starts; /* see startup_nodes */
    bool joins_chains;
    double smallest;
    struct grid *grid;
    bool has_more[DEEPEST]; /* at each depth, whether a sibling is still to come */
};

static bool continues_chain(const struct tree *tree, uint32_t index)
{
    const struct branch *branch = &tree->branches[index];
    return tree->joins_chains && index && branch->parent && !branch->next &&
           (double)branch->total >= CHAIN_SHARE * (double)tree->branches[branch->parent].total;
}

/* Links the branches that are to be shown, at most `limit` lines of them; returns how many not. */
static size_t prune(struct tree *tree, size_t limit)
{
    int64_t *totals = memory_array(tree->count, sizeof *totals);
    for (size_t i = 0; i < tree->count; i++)
        totals[i] = tree->branches[i].total;
    size_t count, kept = 0;
    uint32_t *order = measure_order(totals, tree->count, &count);
    for (size_t lines = 0; kept < count && (double)totals[order[kept]] >= tree->smallest; kept++) {
        uint32_t index = order[kept];
        struct branch *parent = &tree->branches[tree->branches[index].parent];
        /* A second callee breaks a chain, which gives the first a line of its own too. */
        lines += parent->first ? 1 + continues_chain(tree, parent->first)
                               : !continues_chain(tree, index);
        if (lines > limit)
            break;
        *(parent->first ? &tree->branches[parent->last].next : &parent->first) = index;
        parent->last = index;
    }
    free(order);
    free(totals);
    return count - kept;
}

/* A tree too deep for the page starts again at the left, after the number of levels left out. */
static char *draw_branches(const struct tree *tree, size_t depth)
{
    static const char *const strokes[2][4] = {{"  ", "| ", "`-", "|-"}, {"  ", "│ ", "└ ", "├ "}};
    size_t width = tree->view.text->page.width;
    size_t levels = width > UNINDENTED_WIDTH + 2 * FEWEST_LEVELS ? (width - UNINDENTED_WIDTH) / 2
                                                                 : FEWEST_LEVELS;
    size_t hidden = depth ? (depth - 1) / levels * levels : 0;
    char *lead = hidden ? must_format("+%zu ", hidden) : must_format("%s", "");
    for (size_t level = hidden + 1; level <= depth; level++)
        must_append(
            &lead, "%s",
            strokes[tree->view.text->page.unicode][2 * (level == depth) + tree->has_more[level]]);
    return lead;
}

static const struct profile_function *function_at(const struct tree *tree, uint32_t index)
{
    return &tree->view.code->functions[tree->branches[index].function];
}

/* Returns the chain's last branch, having added its start to `lead`: the first function after the C
 * library's start-up or, for a chain that ends without a name, the last function that has one. */
static uint32_t follow_chain(const struct tree *tree, uint32_t first, char **lead)
{
    uint32_t last = first, head = first, named = 0;
    for (; continues_chain(tree, tree->branches[last].first); last = tree->branches[last].first) {
        if (tree->starts[last])
            head = tree->branches[last].first;
        else if (function_at(tree, last)->kind == PROFILE_NAMED)
            named = last;
    }
    if (named && function_at(tree, last)->kind == PROFILE_UNNAMED && named != head) {
        must_append(lead, "... > ");
        head = named;
    }
    if (last == head)
        return last;
    struct label ends[] = {code_view_label(&tree->view, tree->branches[head].function),
                           code_view_label(&tree->view, tree->branches[last].function)};
    labels_tell_apart(ends, 2);
    must_append(lead, "%s > %s", label_fit(&ends[0], CHAIN_NAME_WIDTH),
                tree->branches[last].parent != head ? "... > " : "");
    return last;
}

static void add_branches(struct tree *tree, uint32_t parent, size_t depth)
{
    for (uint32_t i = tree->branches[parent].first; i && depth < DEEPEST;
         i = tree->branches[i].next) {
        tree->has_more[depth] = tree->branches[i].next != 0;
        char *lead = draw_branches(tree, depth);
        uint32_t shown = follow_chain(tree, i, &lead);
        const struct branch *branch = &tree->branches[shown];
        double whole = (double)tree->view.measure.costs->total;
        grid_figure(tree->grid, units_value((double)branch->total, tree->view.measure.unit));
        text_share(tree->view.text, tree->grid, ratio_of(branch->total, whole), BAR_WIDTH);
        text_part(tree->grid, &tree->view.measure, branch->kernel);
        text_part(tree->grid, &tree->view.measure, branch->blocked);
        grid_text(tree->grid, branch->self > 0 ? units_percent(branch->self / whole).text : "");
        if (branch->inlined && !tree->joins_chains)
            must_append(&lead, "(inlined) ");
        grid_label(tree->grid, text_function_style(function_at(tree, shown)), lead,
                   code_view_label(&tree->view, branch->function));
        free(lead);
        add_branches(tree, shown, depth + 1);
    }
}

static void print_tree(struct tree *tree)
{
    struct text *text = tree->view.text;
    double share = !isnan(text->min_share) ? text->min_share
                   : text->detailed        ? DETAILED_SHARE
                                           : OVERVIEW_SHARE;
    tree->smallest = share * (double)tree->branches[0].total;
    size_t left_out = prune(tree, text->top ? text->top : text->detailed ? SIZE_MAX : PATHS_SHOWN);
    tree->grid = grid_create(">total|>share|<|>kernel|>blocked|>self|@function");
    add_branches(tree, 0, 0);
    grid_print(tree->grid, &text->page);
    if (left_out > 0 && text->detailed)
        page_note(&text->page, "... and %s smaller branch%s (--all)",
                  units_exact((int64_t)left_out).text, left_out == 1 ? "" : "es");
    free(tree->branches);
    free(tree->starts);
    code_view_close(&tree->view);
}

static void add_costs(const struct tree *tree, struct branch *branch, size_t node)
{
    cell_add(&branch->total, tree->view.measure.costs->node_total[node]);
    cell_add(&branch->kernel,
             tree->view.states.kernel ? tree->view.states.kernel->node_total[node] : 0);
    cell_add(&branch->blocked,
             tree->view.states.blocked ? tree->view.states.blocked->node_total[node] : 0);
}

void text_tree(struct text *text)
{
    struct tree tree = {.joins_chains = !text->detailed};
    if (!code_view_open(&tree.view, text, text->detailed ? "Call tree" : "Hottest call paths"))
        return;
    const struct profile_costs *costs = tree.view.measure.costs;
    tree.starts = startup_nodes(tree.view.code);
    tree.count = tree.view.code->node_count;
    tree.branches = memory_array(tree.count, sizeof *tree.branches);
    for (size_t i = 1; i < tree.count; i++) {
        const struct profile_node *node = &tree.view.code->nodes[i];
        tree.branches[i] =
            (struct branch){node->function, node->inlined, costs->node_self[i], 0, node->parent};
        add_costs(&tree, &tree.branches[i], i);
    }
    tree.branches[0].total = costs->total;
    print_tree(&tree);
}

static void add_callers(struct tree *tree, struct keyset *paths, uint32_t callee)
{
    add_costs(tree, &tree->branches[0], callee);
    for (uint32_t branch = 0, node = callee; node; node = tree->view.code->nodes[node].parent) {
        uint32_t parent = branch, function = tree->view.code->nodes[node].function;
        branch = 1 + (uint32_t)keyset_add(paths, (int64_t[]){parent, function});
        if (branch == tree->count)
            *APPEND(tree->branches, tree->count) =
                (struct branch){.function = function, .self = INSTR_NOT_MEASURED, .parent = parent};
        add_costs(tree, &tree->branches[branch], callee);
        if (tree->starts[tree->view.code->nodes[node].parent])
            break;
    }
}

void text_callers(struct text *text, uint32_t function)
{
    struct tree tree = {0};
    if (!code_view_open(&tree.view, text, "Callers"))
        return;
    tree.starts = startup_nodes(tree.view.code);
    struct keyset paths = {.width = 2};
    *APPEND(tree.branches, tree.count) = (struct branch){0};
    for (uint32_t i = 1; i < tree.view.code->node_count; i++)
        if (tree.view.code->nodes[i].function == function && !tree.view.code->nodes[i].recursive)
            add_callers(&tree, &paths, i);
    keyset_clear(&paths);
    print_tree(&tree);
}
