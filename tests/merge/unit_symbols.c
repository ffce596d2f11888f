#include "symbols/names.h"
#include "symbols/ranges.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

static void names_are_readable(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"_ZN4Mesh6refineEi", "Mesh::refine(int)"},
        {"_ZN4Mesh6refineEi.isra.0.cold", "Mesh::refine(int)"},
        {"_Z4stepv._omp_fn.1", "step()"},
        {"_Znot_mangled", "_Znot_mangled"},
        {"sweep.constprop.0", "sweep"},
        {"memcpy@@GLIBC_2.14", "memcpy"},
        {"__ocean_MOD_mix", "ocean::mix"},
        {"ocean_mp_mix_", "ocean::mix"},
        {"_QMoceanPmix", "ocean::mix"},
        {"_QMoceanFmixPinner", "ocean::mix::inner"},
        {"_QPmix", "mix"},
        {"_QQmain", "_QQmain"},
        {"dgemm_", "dgemm_"},
        {"", ""},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_string_equal(symbol_readable_name(cases[i][0]), cases[i][1]);
}

static void only_a_covering_range_is_found(void **state)
{
    (void)state;
    struct ranges ranges = {0};
    assert_null(ranges_find(&ranges, 100));
    ranges_add(&ranges, 300, 310, 3);
    ranges_add(&ranges, 120, 130, 2);
    ranges_add(&ranges, 100, 200, 1);
    ranges_add(&ranges, 0, 1000, 4); /* discarded code */
    ranges_sort(&ranges);
    static const uint64_t cases[][2] = {{99, 0},  {100, 1}, {120, 2}, {130, 1},
                                        {200, 0}, {309, 3}, {310, 0}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const struct range *found = ranges_find(&ranges, cases[i][0]);
        assert_int_equal(found ? found->item : 0, cases[i][1]);
    }
    ranges_clear(&ranges);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(names_are_readable),
                                       cmocka_unit_test(only_a_covering_range_is_found)};
    return cmocka_run_group_tests_name("symbols", tests, NULL, NULL);
}
