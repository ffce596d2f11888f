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
        ((uint32_t *)ids)[i] =
            instr_tree_child(instr_tree_child(0, FIRST_ADDRESS + i % 50), FIRST_ADDRESS + i);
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
        assert_node(ids[0][i], instr_tree_child(0, FIRST_ADDRESS + i % 50), FIRST_ADDRESS + i);
}

static void paths_past_the_budget_fold_as_near_as_they_can(void **state)
{
    (void)state;
    uint32_t root = instr_tree_child(0, FIRST_ADDRESS), last = 0;
    for (uint32_t id; (id = instr_tree_child(root, 1000000 + last));)
        last = id;
    assert_int_equal(last, INSTR_TREE_PATH_NODES);
    assert_int_equal(instr_tree_child(0, FIRST_ADDRESS), root);
    uint32_t under_root = instr_tree_folded(root);
    assert_node(under_root, root, INSTR_STACK_FOLDED);
    for (; instr_tree_last() < INSTR_TREE_NODES; last--)
        assert_node(instr_tree_folded(last), last, INSTR_STACK_FOLDED);
    assert_int_equal(instr_tree_folded(last), under_root);
    assert_node(instr_tree_folded(INSTR_KERNEL_STACK), 0, INSTR_STACK_FOLDED);
}

int main(void)
{
    instr_tree_start();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_agree_on_every_node),
        cmocka_unit_test(paths_past_the_budget_fold_as_near_as_they_can),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
