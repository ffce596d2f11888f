/* The calling-context tree under concurrent writers, and past its budget. */
#include "unwind/tree.h"
#include "unwind/unwind.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { THREADS = 4, PATHS = 3000, FIRST_ADDRESS = 100 };

static void *add_paths(void *ids)
{
    for (int i = 0; i < PATHS; i++)
        ((uint32_t *)ids)[i] = instr_tree_child(instr_tree_child(0, FIRST_ADDRESS + i % 50, false),
                                                FIRST_ADDRESS + i, true);
    return NULL;
}

static void assert_node(uint32_t id, uint32_t expected_parent, int64_t expected_address)
{
    uint32_t parent;
    int64_t address;
    assert_true(instr_tree_read(id, &parent, &address));
    assert_int_equal(parent, expected_parent);
    assert_int_equal(address, expected_address);
}

static void threads_agree_on_every_node(void **state)
{
    (void)state;
    static uint32_t ids[THREADS][PATHS];
    pthread_t threads[THREADS];
    for (int t = 0; t < THREADS; t++)
        assert_int_equal(pthread_create(&threads[t], NULL, add_paths, ids[t]), 0);
    for (int t = 0; t < THREADS; t++)
        pthread_join(threads[t], NULL);
    for (int t = 1; t < THREADS; t++)
        assert_memory_equal(ids[0], ids[t], sizeof ids[0]);
    for (int i = 0; i < PATHS; i++)
        assert_node(ids[0][i], instr_tree_child(0, FIRST_ADDRESS + i % 50, false),
                    FIRST_ADDRESS + i);
}

static void paths_past_the_budget_keep_their_leaves_while_they_can(void **state)
{
    (void)state;
    uint32_t root = instr_tree_child(0, FIRST_ADDRESS, false);
    int64_t address = 1000000;
    while (instr_tree_child(root, address, true))
        address++;
    assert_in_range(address - 1000000 + PATHS, INSTR_TREE_PATHS - PATHS, INSTR_TREE_PATHS);
    assert_int_equal(instr_tree_child(0, FIRST_ADDRESS, false), root);
    uint32_t folded = instr_tree_child(0, INSTR_STACK_FOLDED, false);
    for (int i = 0; i < INSTR_TREE_FOLDED_LEAVES; i++)
        assert_node(instr_tree_folded(address + i), folded, address + i);
    assert_int_equal(instr_tree_folded(address - 1), folded);
    assert_node(instr_tree_folded(address), folded, address);
}

int main(void)
{
    instr_tree_start();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_agree_on_every_node),
        cmocka_unit_test(paths_past_the_budget_keep_their_leaves_while_they_can),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
