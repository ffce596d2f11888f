/* The little of cmocka that unit_walk.c uses, for a cross compiler that has no such library. */
#ifndef INSTR_TESTS_CROSS_CMOCKA_H
#define INSTR_TESTS_CROSS_CMOCKA_H

#include <stdio.h>
#include <stdlib.h>

struct CMUnitTest {
    const char *name;
    void (*run)(void **state);
};

#define cmocka_unit_test(function)                                                                 \
    {                                                                                              \
#function, function                                                                        \
    }
#define assert_true(condition)                                                                     \
    ((condition) ? (void)0 : (printf("line %d: %s\n", __LINE__, #condition), exit(1)))
#define assert_false(condition) assert_true(!(condition))
#define assert_non_null(pointer) assert_true(pointer)
#define assert_int_equal(a, b) assert_true((long long)(a) == (long long)(b))
#define cmocka_run_group_tests(tests, set_up, tear_down)                                           \
    run_tests(tests, sizeof(tests) / sizeof(tests)[0], set_up)

static inline int run_tests(const struct CMUnitTest *tests, size_t count, int (*set_up)(void **))
{
    if (set_up(NULL) != 0)
        return 1;
    for (size_t i = 0; i < count; i++) {
        printf("%s\n", tests[i].name);
        fflush(stdout);
        tests[i].run(NULL);
    }
    printf("%zu passed\n", count);
    return 0;
}

#endif
