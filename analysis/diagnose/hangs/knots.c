/* Tarjan's strongly connected components, without recursion: a ring may have 100,000 ranks. A
 * component that no edge leaves is a knot. */
#include "diagnose/hangs/parts.h"
#include "store/memory.h"

#include <stdlib.h>

struct visit {
    size_t order, lowest, edge; /* `order` is 0 before the visit */
    int caller;
    bool done;
};

struct search {
    struct hang_node *nodes;
    struct visit *visits;
    int *pending;
    size_t pending_count, visited;
};

static void enter(struct search *search, int node, int caller)
{
    search->visited++;
    search->visits[node] = (struct visit){search->visited, search->visited, .caller = caller};
    search->pending[search->pending_count++] = node;
}

/* Whatever a component leads to is done before it, and so knows its knot. */
static void close_component(struct search *search, int root)
{
    size_t end = search->pending_count;
    int beyond = -1, first = root;
    for (int member = -1; member != root;) {
        member = search->pending[--search->pending_count];
        first = member < first ? member : first;
        const struct hang_node *node = &search->nodes[member];
        for (size_t i = 0; i < node->next_count && beyond < 0; i++)
            if (search->visits[node->next[i]].done)
                beyond = search->nodes[node->next[i]].knot;
    }
    for (size_t i = search->pending_count; i < end; i++) {
        int member = search->pending[i];
        search->visits[member].done = true;
        search->nodes[member].in_knot = beyond < 0;
        search->nodes[member].knot = beyond < 0 ? first : beyond;
    }
}

static void lower(struct visit *visit, size_t order)
{
    visit->lowest = order < visit->lowest ? order : visit->lowest;
}

static void search_from(struct search *search, int node)
{
    for (enter(search, node, -1); node >= 0;) {
        struct visit *visit = &search->visits[node];
        if (visit->edge < search->nodes[node].next_count) {
            int next = search->nodes[node].next[visit->edge++];
            if (!search->visits[next].order) {
                enter(search, next, node);
                node = next;
            } else if (!search->visits[next].done) {
                lower(visit, search->visits[next].order);
            }
            continue;
        }
        if (visit->lowest == visit->order)
            close_component(search, node);
        node = visit->caller;
        if (node >= 0)
            lower(&search->visits[node], visit->lowest);
    }
}

void hang_graph_find_knots(struct hang_graph *graph)
{
    struct search search = {graph->nodes, memory_array(graph->count, sizeof *search.visits),
                            memory_array(graph->count, sizeof *search.pending)};
    for (size_t node = 0; node < graph->count; node++)
        if (!search.visits[node].order)
            search_from(&search, (int)node);
    free(search.visits);
    free(search.pending);
}
