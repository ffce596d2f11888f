/* Formulas, and the files that hold them. */
#include "unit.h"

#include "events/definitions.h"
#include "events/formula.h"

#include <math.h>

static double lookup(const char *event, void *user)
{
    (void)user;
    return strcmp(event, "a") == 0 ? 6 : strcmp(event, "p/x=1,y=2/") == 0 ? 3 : NAN;
}

static double result;

static double value_of(const char *formula)
{
    assert_int_equal(instr_formula_evaluate(formula, lookup, NULL, 2, &result), 0);
    return result;
}

#define assert_malformed(formula, words)                                                           \
    assert_fails(instr_formula_evaluate(formula, lookup, NULL, 2, &result), INSTR_EINVAL, words)

TEST(arithmetic_has_the_usual_precedence)
{
    assert_true(value_of("1 + 2 * 3") == 7);
    assert_true(value_of("(1+2) * -3") == -9);
    assert_true(value_of("24 / 4 / 2 - 1 - 1") == 1);
    assert_true(value_of(" 2.5E+2 * {a} / {p/x=1,y=2/} / time ") == 250);
    assert_true(value_of("64e-9") == 64e-9);
}

TEST(what_was_not_measured_stays_so)
{
    assert_true(isnan(value_of("0 * {missing} + 1")));
    assert_true(isnan(value_of("{a} / ({a} - 6)")));
    assert_true(isnan(value_of("1 / (1 / 0)")));
    assert_true(isnan(value_of("1e999")));
}

TEST(mistakes_are_pointed_at)
{
    assert_malformed("", "at its end");
    assert_malformed("1 + cycles", "{EVENT}, time or '(' at 'cycles'");
    assert_malformed("(1", "')'");
    assert_malformed("{a", "'}'");
    assert_malformed("1,5 * {a}", "at ',5");
    assert_malformed("1e", "exponent");
    char deep[1000] = "";
    memset(deep, '(', sizeof deep - 1);
    assert_malformed(deep, "nested");
    assert_true(isnan(result));
}

static struct instr_definitions parsed;

static int parse(const char *text)
{
    instr_definitions_release(&parsed);
    return instr_definitions_parse(&parsed, text, strlen(text), "own");
}

TEST(files_from_other_systems_read_alike)
{
    static const char *const spellings[] = {
        "[g: skx spr]\nm (GB/s) = {a} # about\n",
        "\xef\xbb\xbf[g: skx spr]\r\n\r\nm (GB/s) = {a} # about",
        "# title\r[ g : skx spr ] # note\r\tm(GB/s)={a}#about\r",
    };
    for (size_t i = 0; i < sizeof spellings / sizeof *spellings; i++) {
        assert_int_equal(parse(spellings[i]), 0);
        assert_int_equal(parsed.count, 1);
        assert_string_equal(parsed.lines->group, "g");
        assert_string_equal(parsed.lines->cpus, "skx spr");
        assert_string_equal(parsed.lines->name, "m");
        assert_string_equal(parsed.lines->unit, "GB/s");
        assert_string_equal(parsed.lines->formula, "{a}");
        assert_string_equal(parsed.lines->description, "about");
    }
}

TEST(a_bad_line_is_named)
{
    assert_fails(parse("m = 1"), INSTR_EINVAL, "own, line 1: put a [GROUP]");
    assert_fails(parse("[g]\r\n\r\nm = 1 +\r\n"), INSTR_EINVAL, "line 3: the formula needs");
    assert_fails(parse("[g\n"), INSTR_EINVAL, "line 1: a heading is");
    assert_fails(parse("[g]\nmy metric = 1"), INSTR_EINVAL, "'my metric' is not a name");
    assert_fails(parse("[g]\nm (s = 1"), INSTR_EINVAL, "line 2: expected");
    instr_definitions_release(&parsed);
    assert_fails(instr_definitions_parse(&parsed, "[\0g\0", 4, "own"), INSTR_EINVAL, "UTF-8");
    assert_fails(instr_metrics_check("/"), INSTR_ESYSTEM, "cannot read /");
    assert_fails(instr_metrics_check("/dev/zero"), INSTR_EINVAL, "too large");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arithmetic_has_the_usual_precedence),
        cmocka_unit_test(what_was_not_measured_stays_so),
        cmocka_unit_test(mistakes_are_pointed_at),
        cmocka_unit_test(files_from_other_systems_read_alike),
        cmocka_unit_test(a_bad_line_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
