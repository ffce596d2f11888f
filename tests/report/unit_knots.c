/* The knots of the wait-for graph, against their definition. */
#include "diagnose/hangs/parts.h"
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

/* Two ranks take turns to compute for 4 s. Each was last seen waiting for the other. */
static bool is_cycle_if_flushed_at(int64_t first, int64_t second)
{
    const int64_t s = 1000000000;
    struct profile_rank facts[] = {{.state = "killed", .measured = true, .wall = first * s},
                                   {.state = "killed", .measured = true, .wall = second * s}};
    struct hang_call calls[] = {{.operation = {.peer = 1, .receives = true}, .duration = 4 * s},
                                {.operation = {.peer = 0, .receives = true}, .duration = 4 * s}};
    struct hang_rank ranks[] = {{&calls[0], 1}, {&calls[1], 1}};
    struct hang_graph graph = hang_graph_build(&(struct profile_run){.ranks = 2, .rank = facts},
                                               &(struct hang){ranks, 2}, NULL);
    hang_graph_find_knots(&graph);
    bool is_cycle = graph.nodes[0].in_knot && graph.nodes[1].in_knot && graph.nodes[0].next_count;
    hang_graph_clear(&graph);
    return is_cycle;
}

static void waits_at_different_times_are_no_cycle(void **state)
{
    (void)state;
    assert_true(is_cycle_if_flushed_at(20, 21));
    assert_false(is_cycle_if_flushed_at(20, 25));
    assert_false(is_cycle_if_flushed_at(25, 20));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_knot_is_reached_back_by_all_that_it_reaches),
        cmocka_unit_test(a_ring_of_a_whole_cluster_is_one_knot),
        cmocka_unit_test(waits_at_different_times_are_no_cycle),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
