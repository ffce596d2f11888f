/* The heap plugin's table of blocks, when it is far too small for them. */
#include "heap/blocks.h"

#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

enum { THREADS = 4, STEPS = 50000, WEIGHT = 256 << 10 };

static int64_t large, small, churned;
static char space[THREADS][STEPS][3];

static void *allocate(void *own)
{
    char(*blocks)[3] = own;
    for (int step = 0; step < STEPS; step++) {
        blocks_add(&blocks[step][0], WEIGHT, &churned);
        blocks_add(&blocks[step][1], INT64_C(3) * WEIGHT, &large);
        blocks_add(&blocks[step][2], WEIGHT, &small);
        blocks_remove(&blocks[step][0]);
    }
    return NULL;
}

static void totals_stay_right_when_blocks_are_merged(void **state)
{
    (void)state;
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, allocate, space[i]), 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    int64_t percent = (int64_t)THREADS * STEPS * WEIGHT / 100;
    assert_in_range(small / percent, 90, 110);
    assert_in_range(large / percent, 270, 330);
    assert_int_equal(churned, 0);
    for (size_t i = 0; i < sizeof space; i++)
        blocks_remove((char *)space + i);
    assert_int_equal(small | large, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(totals_stay_right_when_blocks_are_merged)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
