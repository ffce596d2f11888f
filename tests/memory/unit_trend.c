/* The test for growth, on random runs of known shapes. */
#include "profile/trend.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

enum { RUNS = 2000, MOST_READINGS = 200 };

/* Over a run of length 1, it gains `gain` until `rises_until`. */
struct shape {
    double gain, rises_until, churn, start_up_peak;
};

static double random_share(void)
{
    static unsigned short seed[3] = {1, 2, 3};
    return erand48(seed);
}

static bool is_found(struct shape shape, size_t count, double *slope)
{
    struct trend_point levels[MOST_READINGS], peaks[MOST_READINGS];
    double share_of_churn = random_share();
    for (size_t i = 0; i < count; i++) {
        double time = (double)i / (double)(count - 1);
        double level = 1 + shape.gain * fmin(time, shape.rises_until);
        double churn = random_share() < share_of_churn ? shape.churn * random_share() : 0;
        levels[i] = (struct trend_point){time, i ? level + churn : 0};
        peaks[i] = (struct trend_point){time, fmax(level + shape.churn, shape.start_up_peak)};
    }
    struct readings steady = readings_steady_part((struct readings){levels, count});
    *slope = trend_slope(steady);
    return trend_keeps_rising(steady, (struct readings){peaks, count}, *slope);
}

/* How many runs in a thousand are found to grow; if `checks_rate`, at the right rate. */
static int found_in_1000(struct shape shape, size_t fewest, bool checks_rate)
{
    int found = 0;
    for (int run = 0; run < RUNS; run++) {
        double slope, count = (double)fewest * pow(MOST_READINGS / (double)fewest, random_share());
        found += is_found(shape, (size_t)count, &slope) &&
                 (!checks_rate || fabs(slope / shape.gain - 1) < 0.1);
    }
    return found * 1000 / RUNS;
}

static void growth_is_found_under_churn(void **state)
{
    (void)state;
    assert_int_equal(found_in_1000((struct shape){1, 1}, 5, true), 1000);
    assert_in_range(found_in_1000((struct shape){1, 1, 0.05}, 6, true), 990, 1000);
    assert_in_range(found_in_1000((struct shape){1, 1, 0.3}, 20, false), 900, 1000);
}

static void growth_is_found_below_an_early_peak(void **state)
{
    (void)state;
    assert_in_range(found_in_1000((struct shape){1, 1, 0.05, 10}, 20, true), 990, 1000);
}

static void churn_is_no_growth(void **state)
{
    (void)state;
    assert_int_equal(found_in_1000((struct shape){0, 0, 5}, 5, false), 0);
}

static void a_ramp_is_no_growth(void **state)
{
    (void)state;
    assert_int_equal(found_in_1000((struct shape){1, 0.7}, 5, false), 0);
    assert_in_range(found_in_1000((struct shape){1, 0.5, 0.2}, 5, false), 0, 2);
    assert_in_range(found_in_1000((struct shape){1, 0.2, 1}, 5, false), 0, 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(growth_is_found_under_churn),
        cmocka_unit_test(growth_is_found_below_an_early_peak),
        cmocka_unit_test(churn_is_no_growth),
        cmocka_unit_test(a_ramp_is_no_growth),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
