/* Change points in seeded series whose answer is known. */
#include "compare/change_points.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

enum { LONGEST = 1000 };
enum noise { NORMAL, SKEWED, SPIKY, MOSTLY_ZERO, NOISE_COUNT };

static const struct change_test test = {.false_alarms = 0.005, .least_share = 0.01};
static unsigned short seed[3];

static double normal(void)
{
    return sqrt(-2 * log(1 - erand48(seed))) * cos(2 * M_PI * erand48(seed));
}

/* About 100, with a scatter of about 3. */
static void fill(double *values, size_t count, enum noise noise)
{
    for (size_t i = 0; i < count; i++)
        values[i] = noise == SKEWED        ? 100 - 3 * log(1 - erand48(seed))
                    : noise == MOSTLY_ZERO ? (erand48(seed) < 0.3) * (100 + 3 * normal())
                    : noise == SPIKY && erand48(seed) < 0.03 ? 130 + 100 * erand48(seed)
                                                             : 100 + 3 * normal();
}

static void add(double *values, size_t first, size_t end, double step)
{
    for (size_t i = first; i < end; i++)
        values[i] += step;
}

/* Whether the levels start at these, which end with 0, and nowhere else. */
static bool changes_at(const double *values, size_t count, const size_t *expected)
{
    size_t level_count, found = 1;
    struct level *levels = change_points_find(values, count, &test, &level_count);
    while (*expected && found < level_count && levels[found].first == *expected) {
        found++;
        expected++;
    }
    free(levels);
    return !*expected && found == level_count;
}

/* A spike in the latest value looks like the start of a step, which sets the limits but the first.
 */
static void pure_noise_raises_hardly_any_alarm(void **state)
{
    (void)state;
    static const size_t lengths[][2] = {{12, 1000}, {40, 1000}, {200, 200}, {1000, 10}};
    static const size_t most_in_1000[NOISE_COUNT] = {5, 20, 30, 70};
    double values[LONGEST];
    for (enum noise noise = NORMAL; noise < NOISE_COUNT; noise++) {
        size_t alarms = 0, trials = 0;
        for (size_t i = 0; i < sizeof lengths / sizeof *lengths; i++)
            for (size_t trial = 0; trial < lengths[i][1]; trial++, trials++) {
                fill(values, lengths[i][0], noise);
                alarms += !changes_at(values, lengths[i][0], (size_t[]){0});
            }
        assert_in_range(1000 * alarms / trials, 0, most_in_1000[noise]);
    }
}

static void a_step_is_found_at_its_run(void **state)
{
    (void)state;
    static const struct {
        size_t count, at;
        double step;
    } cases[] = {{6, 3, 60}, {8, 4, 40}, {10, 8, 50}, {20, 10, -20}, {20, 19, 40}, {200, 77, 20}};
    double values[LONGEST];
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        int found = 0;
        for (int trial = 0; trial < 100; trial++) {
            fill(values, cases[i].count, NORMAL);
            add(values, cases[i].at, cases[i].count, cases[i].step);
            found += changes_at(values, cases[i].count, (size_t[]){cases[i].at, 0});
        }
        assert_in_range(found, 95, 100);
    }
}

static void a_step_that_is_undone_is_two_changes(void **state)
{
    (void)state;
    double values[LONGEST];
    fill(values, LONGEST, NORMAL);
    add(values, 400, 405, 30);
    add(values, 700, LONGEST, -25);
    assert_true(changes_at(values, LONGEST, (size_t[]){400, 405, 700, 0}));
}

static void an_outlier_is_no_change_and_hides_none(void **state)
{
    (void)state;
    double values[30];
    fill(values, 30, NORMAL);
    values[7] = 1000;
    assert_true(changes_at(values, 30, (size_t[]){0}));
    add(values, 18, 30, 25);
    assert_true(changes_at(values, 30, (size_t[]){18, 0}));
}

static void gaps_are_passed_over(void **state)
{
    (void)state;
    const double values[] = {NAN, 5, 5, 5, NAN, 7, 7, NAN, 7};
    size_t count;
    struct level *levels = change_points_find(values, 9, &test, &count);
    assert_int_equal(count, 2);
    assert_true(levels[0].first == 1 && levels[0].count == 3 && levels[0].value == 5);
    assert_true(levels[1].first == 5 && levels[1].count == 3 && levels[1].value == 7);
    free(levels);
    free(change_points_find(values, 1, &test, &count));
    assert_int_equal(count, 0);
}

static void too_few_values_or_samples_or_too_small_a_step_show_nothing(void **state)
{
    (void)state;
    assert_true(changes_at((double[]){1, 1, 9}, 3, (size_t[]){0}));
    assert_true(changes_at((double[]){1000, 1000, 1000, 1005, 1005, 1005}, 6, (size_t[]){0}));
    size_t count;
    free(change_points_find((double[]){1, 1, 1, 2, 2, 2}, 6,
                            &(struct change_test){.false_alarms = 0.005, .period = 1}, &count));
    assert_int_equal(count, 1);
}

static int reseed(void **state)
{
    (void)state;
    seed[0] = seed[1] = seed[2] = 19;
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(pure_noise_raises_hardly_any_alarm, reseed),
        cmocka_unit_test_setup(a_step_is_found_at_its_run, reseed),
        cmocka_unit_test_setup(a_step_that_is_undone_is_two_changes, reseed),
        cmocka_unit_test_setup(an_outlier_is_no_change_and_hides_none, reseed),
        cmocka_unit_test(gaps_are_passed_over),
        cmocka_unit_test(too_few_values_or_samples_or_too_small_a_step_show_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
