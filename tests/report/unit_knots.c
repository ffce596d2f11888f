/* The knots of the wait-for graph, against their definition. */
#include "diagnose/hang_parts.h"
#include "store/memory.h"

#include <setjmp.h>
#include <stdlib.h>

#include <cmocka.h>

enum { NODES = 12, GRAPHS = 2000, RING = 100000 };

static struct hang_graph graph_of(size_t count)
{
    return (struct hang_graph){memory_array(count, sizeof(struct hang_node)), count, count};
}

static void add_edge(struct hang_graph *graph, int from, int to)
{
    *APPEND(graph->nodes[from].next, graph->nodes[from].next_count) = to;
}

static void close_over_paths(bool reaches[NODES][NODES])
{
    for (int via = 0; via < NODES; via++)
        for (int from = 0; from < NODES; from++)
            for (int to = 0; to < NODES; to++)
                reaches[from][to] |= from == to || (reaches[from][via] && reaches[via][to]);
}

static void a_knot_is_reached_back_by_all_that_it_reaches(void **state)
{
    (void)state;
    unsigned seed = 1;
    for (int round = 0; round < GRAPHS; round++) {
        struct hang_graph graph = graph_of(NODES);
        bool reaches[NODES][NODES] = {0};
        for (int edge = 0; edge < round % 30; edge++) {
            int from = rand_r(&seed) % NODES, to = rand_r(&seed) % NODES;
            add_edge(&graph, from, to);
            reaches[from][to] = true;
        }
        close_over_paths(reaches);
        hang_graph_find_knots(&graph);
        for (int node = 0; node < NODES; node++) {
            bool in_knot = true;
            for (int other = 0; other < NODES; other++)
                in_knot &= !reaches[node][other] || reaches[other][node];
            int knot = graph.nodes[node].knot;
            assert_int_equal(graph.nodes[node].in_knot, in_knot);
            assert_true(reaches[node][knot] && graph.nodes[knot].in_knot);
            assert_true(graph.nodes[knot].knot == knot && (!in_knot || knot <= node));
        }
        hang_graph_clear(&graph);
    }
}

static void a_ring_of_a_whole_cluster_is_one_knot(void **state)
{
    (void)state;
    struct hang_graph graph = graph_of(RING);
    for (int rank = 0; rank < RING; rank++)
        add_edge(&graph, rank, (rank + 1) % RING);
    hang_graph_find_knots(&graph);
    for (int rank = 0; rank < RING; rank++)
        assert_true(graph.nodes[rank].in_knot && graph.nodes[rank].knot == 0);
    hang_graph_clear(&graph);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_knot_is_reached_back_by_all_that_it_reaches),
        cmocka_unit_test(a_ring_of_a_whole_cluster_is_one_knot),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
