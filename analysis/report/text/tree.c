/* Call trees: from the root down, and from one function up to its callers. */
#include "report/text/text.h"

#include <stdlib.h>
#include <string.h>

enum {
    PATHS_SHOWN = 14,
    BAR_WIDTH = 8,
    DEEPEST_INDENT = 20,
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
    struct text *text;
    struct measure measure;
    struct text_states states;
    const struct profile_code *code;
    struct branch *branches; /* the first is the root */
    size_t count;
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

static char *draw_branches(const struct tree *tree, size_t depth)
{
    static const char *const strokes[2][4] = {{"  ", "| ", "`-", "|-"}, {"  ", "│ ", "└ ", "├ "}};
    size_t first = depth > DEEPEST_INDENT ? depth - DEEPEST_INDENT + 4 : 1;
    char *lead = first > 1 ? must_format("[%4zu]", depth) : must_format("%s", "");
    for (size_t level = first; level <= depth; level++)
        must_append(
            &lead, "%s",
            strokes[tree->text->page.unicode][2 * (level == depth) + tree->has_more[level]]);
    return lead;
}

static const char *name_at(const struct tree *tree, uint32_t index)
{
    return tree->code->functions[tree->branches[index].function].name;
}

/* Returns the chain's last branch, having added its start to `lead`. At the root the chain starts
 * with the C library's frames, which nobody wants to read. */
static uint32_t follow_chain(const struct tree *tree, uint32_t head, char **lead)
{
    bool is_worth_naming = tree->branches[head].parent != 0;
    uint32_t last = head;
    for (; continues_chain(tree, tree->branches[last].first); last = tree->branches[last].first) {
        if (strcmp(name_at(tree, tree->branches[last].first), "main") == 0) {
            head = tree->branches[last].first;
            is_worth_naming = true;
        }
    }
    if (last == head)
        return last;
    if (is_worth_naming) {
        char *name = name_fit(name_brief_kept(name_at(tree, head)), CHAIN_NAME_WIDTH);
        must_append(lead, "%s > ", name);
        free(name);
    }
    if (!is_worth_naming || tree->branches[last].parent != head)
        must_append(lead, "... > ");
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
        double whole = (double)tree->measure.costs->total;
        grid_figure(tree->grid, units_value((double)branch->total, tree->measure.unit));
        text_share(tree->text, tree->grid, ratio_of(branch->total, whole), BAR_WIDTH);
        text_part(tree->grid, &tree->measure, branch->kernel);
        text_part(tree->grid, &tree->measure, branch->blocked);
        grid_text(tree->grid, branch->self > 0 ? units_percent(branch->self / whole).text : "");
        if (branch->inlined && !tree->joins_chains)
            must_append(&lead, "(inlined) ");
        grid_function(tree->grid, text_function_style(&tree->code->functions[branch->function]),
                      lead, name_at(tree, shown));
        free(lead);
        add_branches(tree, shown, depth + 1);
    }
}

static void print_tree(struct tree *tree)
{
    struct text *text = tree->text;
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
}

static void add_costs(const struct tree *tree, struct branch *branch, size_t node)
{
    cell_add(&branch->total, tree->measure.costs->node_total[node]);
    cell_add(&branch->kernel, tree->states.kernel ? tree->states.kernel->node_total[node] : 0);
    cell_add(&branch->blocked, tree->states.blocked ? tree->states.blocked->node_total[node] : 0);
}

void text_tree(struct text *text)
{
    struct tree tree = {text, .code = profile_code(text->report->profile),
                        .joins_chains = !text->detailed};
    if (!text_start_code(text, text->detailed ? "Call tree" : "Hottest call paths", &tree.measure))
        return;
    const struct profile_costs *costs = tree.measure.costs;
    tree.states = text_states_of(text, &tree.measure);
    tree.count = tree.code->node_count;
    tree.branches = memory_array(tree.count, sizeof *tree.branches);
    for (size_t i = 1; i < tree.count; i++) {
        const struct profile_node *node = &tree.code->nodes[i];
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
    for (uint32_t branch = 0, node = callee; node; node = tree->code->nodes[node].parent) {
        uint32_t parent = branch, function = tree->code->nodes[node].function;
        branch = 1 + (uint32_t)keyset_add(paths, (int64_t[]){parent, function});
        if (branch == tree->count)
            *APPEND(tree->branches, tree->count) =
                (struct branch){.function = function, .self = INSTR_NOT_MEASURED, .parent = parent};
        add_costs(tree, &tree->branches[branch], callee);
        if (strcmp(tree->code->functions[function].name, "main") == 0)
            break;
    }
}

void text_callers(struct text *text, uint32_t function)
{
    struct tree tree = {text, .code = profile_code(text->report->profile)};
    if (!text_start_code(text, "Callers", &tree.measure))
        return;
    tree.states = text_states_of(text, &tree.measure);
    struct keyset paths = {.width = 2};
    *APPEND(tree.branches, tree.count) = (struct branch){0};
    for (uint32_t i = 1; i < tree.code->node_count; i++)
        if (tree.code->nodes[i].function == function && !tree.code->nodes[i].recursive)
            add_callers(&tree, &paths, i);
    keyset_clear(&paths);
    print_tree(&tree);
}
