/* The call tree and the functions, with their costs in every measure. */
#include "html/data.h"
#include "present/names.h"
#include "report/library_calls.h"
#include "report/modules.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_NODES = 12000,
    MOST_FUNCTION_ROWS = 3000, /* shared among the measures, beyond those of the first */
    MOST_RANK_COSTS = 150000,  /* pairs of node and cost, for the first measure and for the rest */
    MOST_RANK_TREES = 1024,
    FEWEST_RANK_TREES = 16,
    WHOLE_RANK_TREES = 6, /* the first ranks by interest get all the nodes of the page */
    FEWEST_RANK_NODES = 100,
    MOST_FUNCTIONS_WITH_METRICS = 300,
    LONGEST_NAME = 400,
    OVERVIEW_ROWS = 6,
};

/* In place of a function: stands for the calls that were too small to keep. */
#define SMALLER_PATHS (-1)

struct calls {
    const struct html_source *source;
    const struct profile_code *code;
    struct keyset functions; /* those that the page names */
    uint32_t *page_nodes;    /* for each node, where its cost goes on the page */
    uint32_t *page_parents;
    size_t page_node_count;
    size_t reduction;
};

static json_int_t page_function(struct calls *calls, int64_t function)
{
    return (json_int_t)keyset_add(&calls->functions, &function);
}

static int by_falling_share(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a < b) - (a > b);
}

/* The share that an item must exceed to be among the `limit` greatest. */
static double least_kept(const double *shares, size_t count, size_t limit)
{
    if (count <= limit)
        return 0;
    double *sorted = memory_array(count, sizeof *sorted);
    memcpy(sorted, shares, count * sizeof *sorted);
    qsort(sorted, count, sizeof *sorted, by_falling_share);
    double least = sorted[limit];
    free(sorted);
    return least;
}

/* Each node's greatest share of any measure. */
static double *node_shares(const struct calls *calls)
{
    const struct measures *measures = &calls->source->measures;
    double *shares = memory_array(calls->code->node_count, sizeof *shares);
    for (size_t i = 0; i < measures->count; i++) {
        const struct profile_costs *costs = measures->items[i].costs;
        for (size_t node = 0; node < calls->code->node_count; node++)
            shares[node] =
                fmax(shares[node], (double)costs->node_total[node] / (double)costs->total);
    }
    return shares;
}

static uint32_t add_node(struct calls *calls, json_t *nodes, uint32_t parent, int64_t function,
                         bool inlined)
{
    json_array_append_new(
        nodes, json_pack("[IIi]", (json_int_t)parent, page_function(calls, function), inlined));
    *APPEND(calls->page_parents, calls->page_node_count) = parent;
    return (uint32_t)calls->page_node_count - 1;
}

/* Keeps the largest nodes. The other children of a kept node become one. */
static json_t *prune_tree(struct calls *calls)
{
    const struct profile_code *code = calls->code;
    double *shares = node_shares(calls);
    double least = least_kept(shares, code->node_count, MOST_NODES / calls->reduction);
    bool *kept = memory_array(code->node_count, sizeof *kept);
    uint32_t *remainders = memory_array(code->node_count, sizeof *remainders);
    json_t *nodes = json_array();
    add_node(calls, nodes, 0, 0, false);
    kept[0] = true;
    for (size_t index = 1; index < code->node_count; index++) {
        const struct profile_node *node = &code->nodes[index];
        uint32_t parent = calls->page_nodes[node->parent];
        kept[index] = kept[node->parent] && shares[index] > least;
        if (kept[index]) {
            calls->page_nodes[index] =
                add_node(calls, nodes, parent, node->function, node->inlined);
        } else if (kept[node->parent] && shares[index] > 0) {
            if (!remainders[node->parent])
                remainders[node->parent] = add_node(calls, nodes, parent, SMALLER_PATHS, false);
            calls->page_nodes[index] = remainders[node->parent];
        } else {
            calls->page_nodes[index] = parent;
        }
    }
    free(remainders);
    free(kept);
    free(shares);
    return nodes;
}

static void add_pair(json_t *pairs, json_int_t node, int64_t cost)
{
    if (cost <= 0)
        return;
    json_array_append_new(pairs, json_integer(node));
    json_array_append_new(pairs, json_integer(cost));
}

/* Node, own cost, node, own cost... for the `limit` largest nodes. The other children of a node N
 * become one, under the number -1 - N. */
static json_t *node_costs(const struct calls *calls, const struct profile_costs *costs,
                          size_t limit)
{
    size_t count = calls->page_node_count, used = 0;
    int64_t *own = memory_array(count, sizeof *own), *rest = memory_array(count, sizeof *rest);
    double *totals = memory_array(count, sizeof *totals), *some = memory_array(count, sizeof *some);
    for (size_t node = 0; node < calls->code->node_count; node++)
        own[calls->page_nodes[node]] += costs->node_self[node];
    for (size_t node = count; --node;) {
        totals[calls->page_parents[node]] += totals[node] += (double)own[node];
        if (totals[node] > 0)
            some[used++] = totals[node];
    }
    double least = least_kept(some, used, limit);
    json_t *pairs = json_array();
    for (size_t node = count; node--;) {
        if (node && totals[node] <= least) {
            rest[calls->page_parents[node]] += own[node] + rest[node];
            continue;
        }
        add_pair(pairs, (json_int_t)node, own[node]);
        add_pair(pairs, -1 - (json_int_t)node, rest[node]);
    }
    free(own);
    free(rest);
    free(totals);
    free(some);
    return pairs;
}

/* The trees of the most informative ranks, which share the room for so many pairs. */
static json_t *rank_costs(const struct calls *calls, const struct measure *measure, size_t room)
{
    const struct html_source *source = calls->source;
    int ranks = source->run->ranks;
    int count = (int)fmin(fmax(FEWEST_RANK_TREES, (double)room / FEWEST_RANK_NODES),
                          fmin(MOST_RANK_TREES, ranks));
    size_t *limits = memory_array((size_t)ranks, sizeof *limits);
    for (int i = 0; i < count; i++)
        limits[source->ranks_by_interest[i]] =
            i < WHOLE_RANK_TREES ? SIZE_MAX : (size_t)fmax(FEWEST_RANK_NODES, (double)room / count);
    json_t *list = json_array();
    for (int rank = 0; rank < ranks; rank++) {
        struct profile_costs *costs =
            limits[rank] ? measure_of_rank(source->report, measure, rank) : NULL;
        if (costs)
            json_array_append_new(list,
                                  json_pack("[io]", rank, node_costs(calls, costs, limits[rank])));
        profile_costs_destroy(costs);
    }
    free(limits);
    return list;
}

/* Those with the greatest totals, which takes in every function with much cost of its own. */
static json_t *function_rows(struct calls *calls, const struct measure *measure, size_t limit)
{
    const struct profile_costs *costs = measure->costs;
    size_t count;
    uint32_t *order = measure_order(costs->function_total, calls->code->function_count, &count);
    const struct spread **spreads = measure_spreads(calls->source->report, measure, "self");
    json_t *rows = json_array();
    for (const uint32_t *function = order; function < order + count && limit--; function++)
        json_array_append_new(rows, json_pack("[IIIo]", page_function(calls, *function),
                                              (json_int_t)costs->function_self[*function],
                                              (json_int_t)costs->function_total[*function],
                                              html_spread(spreads[*function])));
    free(spreads);
    free(order);
    return JSON_OBJECT({"rows", rows}, {"total", json_cell((int64_t)count)});
}

/* Templates can make a name kilobytes long. */
static json_t *name_json(const char *name)
{
    if (strlen(name) <= LONGEST_NAME)
        return json_text(name);
    return json_text(memory_format("%.*s...", LONGEST_NAME, name));
}

/* The hottest of the program's own functions and library calls, by the first measure. */
static json_t *overview_rows(struct calls *calls)
{
    json_t *rows = json_array();
    if (calls->source->measures.count == 0)
        return rows;
    uint32_t *targets = library_call_nodes(calls->code);
    struct profile_costs *costs = profile_costs_moved(
        calls->source->profile, calls->source->measures.items[0].costs, targets);
    size_t count;
    uint32_t *order = measure_order(costs->function_self, calls->code->function_count, &count);
    for (size_t i = 0; i < count && i < OVERVIEW_ROWS; i++) {
        const char *call = library_call_name(calls->code, order[i]);
        bool is_renamed = call != calls->code->functions[order[i]].name;
        json_array_append_new(rows, json_pack("[IIo]", page_function(calls, order[i]),
                                              (json_int_t)costs->function_self[order[i]],
                                              is_renamed ? name_json(call) : json_null()));
    }
    free(order);
    profile_costs_destroy(costs);
    free(targets);
    return rows;
}

static json_t *module_rows(const struct calls *calls, const struct measure *measure)
{
    struct module_costs costs = module_costs_create(calls->code, measure->costs);
    const struct profile_module *dominant = module_costs_dominant(&costs);
    size_t count;
    uint32_t *order = measure_order(costs.self, costs.count, &count);
    json_t *rows = json_array();
    for (size_t i = 0; i < count; i++) {
        const struct profile_module *module = &costs.modules[order[i]];
        json_array_append_new(rows, JSON_OBJECT({"name", json_text(module->name)},
                                                {"path", json_text(module->real_path)},
                                                {"self", json_cell(costs.self[order[i]])},
                                                {"total", json_cell(costs.total[order[i]])},
                                                {"stripped", json_boolean(module->stripped > 0)},
                                                {"dominant", json_boolean(module == dominant)},
                                                {"advice", json_text(module_advice(module))}));
    }
    free(order);
    module_costs_clear(&costs);
    return rows;
}

/* The derived metrics of the hottest functions, by name. */
static json_t *function_metrics(struct report *report)
{
    json_t *list = json_array();
    if (json_array_size(report_get(report, "metrics")) == 0)
        return list;
    EACH_JSON (function, report_get(report, "functions"))
        if (json_array_size(list) < MOST_FUNCTIONS_WITH_METRICS)
            json_array_append_new(list, json_pack("[OO]", json_object_get(function, "name"),
                                                  json_object_get(function, "metrics")));
    return list;
}

static json_t *measures_json(struct calls *calls)
{
    const struct measures *measures = &calls->source->measures;
    json_t *list = json_array();
    for (size_t i = 0; i < measures->count; i++) {
        const struct measure *measure = &measures->items[i];
        size_t sharers = calls->reduction * (i == 0 ? 1 : measures->count - 1);
        json_t *ranks = rank_costs(calls, measure, MOST_RANK_COSTS / sharers);
        json_array_append_new(
            list, JSON_OBJECT(
                      {"name", json_text(measure->name)}, {"unit", json_text(measure->unit)},
                      {"isCounter", json_boolean(measure->is_counter)},
                      {"total", json_cell(measure->costs->total)},
                      {"costs", node_costs(calls, measure->costs, SIZE_MAX)}, {"rankCosts", ranks},
                      {"modules", module_rows(calls, measure)},
                      {"functions", function_rows(calls, measure, MOST_FUNCTION_ROWS / sharers)}));
    }
    return list;
}

static const struct profile_function smaller = {"[smaller paths]", "", "", .kind = PROFILE_MARKER};

/* One for each of the page's functions. The caller frees the array. */
static struct label *page_labels(const struct calls *calls)
{
    struct label *labels = memory_array(calls->functions.count, sizeof *labels);
    for (size_t i = 0; i < calls->functions.count; i++) {
        int64_t index = *keyset_key(&calls->functions, i);
        labels[i] = index == SMALLER_PATHS ? (struct label){smaller.name}
                                           : label_of_function(calls->code, (uint32_t)index);
        if (index != SMALLER_PATHS)
            labels[i].caller = named_caller_text(
                calls->code, report_named_caller(calls->source->report, (uint32_t)index));
    }
    labels_tell_apart(labels, calls->functions.count);
    return labels;
}

static json_t *function_json(const struct profile_code *code, int64_t index,
                             const struct label *label, struct keyset *paths)
{
    const struct profile_function *function =
        index == SMALLER_PATHS ? &smaller : &code->functions[index];
    const struct profile_module *module = &code->modules[function->module];
    const char *kind = function->kind == PROFILE_MPI      ? "mpi"
                       : function->kind == PROFILE_MARKER ? "marker"
                       : module->is_program               ? "program"
                                                          : "library";
    const char *brief = label->name;
    return json_pack("[oosIIioo]", name_json(brief),
                     strcmp(brief, function->name) == 0 ? json_null() : name_json(function->name),
                     kind, (json_int_t)keyset_add(paths, (int64_t[]){string_id(module->name)}),
                     (json_int_t)keyset_add(paths, (int64_t[]){string_id(function->file)}),
                     function->line, name_json(label->suffix),
                     name_json(label->caller ? label->caller : ""));
}

json_t *html_calls(const struct html_source *source, size_t reduction)
{
    const struct profile_code *code = profile_code(source->profile);
    struct calls calls = {source, code, .functions.width = 1, .reduction = reduction,
                          .page_nodes = memory_array(code->node_count, sizeof *calls.page_nodes)};
    json_t *nodes = prune_tree(&calls);
    json_t *measures = measures_json(&calls), *overview = overview_rows(&calls);
    json_int_t smaller_paths = page_function(&calls, SMALLER_PATHS);
    struct label *labels = page_labels(&calls);

    struct keyset paths = {.width = 1};
    json_t *functions = json_array(), *path_list = json_array();
    for (size_t i = 0; i < calls.functions.count; i++)
        json_array_append_new(
            functions, function_json(code, *keyset_key(&calls.functions, i), &labels[i], &paths));
    for (size_t i = 0; i < paths.count; i++)
        json_array_append_new(path_list, json_text(string_text(*keyset_key(&paths, i))));
    keyset_clear(&paths);
    keyset_clear(&calls.functions);
    free(labels);
    free(calls.page_nodes);
    free(calls.page_parents);
    return JSON_OBJECT({"nodes", nodes}, {"measures", measures}, {"functions", functions},
                       {"smallerPaths", json_integer(smaller_paths)}, {"overview", overview},
                       {"paths", path_list}, {"metrics", function_metrics(source->report)});
}
