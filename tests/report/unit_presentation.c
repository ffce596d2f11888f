#include "present/escape.h"
#include "present/grid.h"
#include "present/json.h"
#include "present/names.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

static void assert_gives(char *result, const char *expected)
{
    assert_string_equal(result, expected);
    free(result);
}

static void terminal_text_commands_nothing(void **state)
{
    (void)state;
    assert_gives(escape_terminal("a\033[2Jb\n\t\r\177"), "a\\x1b[2Jb\\n\\t\\x0d\\x7f");
    assert_gives(escape_terminal("caf\xc3\xa9 \xe6\xbc\xa2"), "caf\xc3\xa9 \xe6\xbc\xa2");
    assert_gives(escape_terminal("\xc2\x9b \x9b \xe2\x80\xa8"), "\\u009b \\x9b \\u2028");
    assert_gives(escape_terminal(NULL), "");
}

static void invalid_bytes_are_replaced(void **state)
{
    (void)state;
#define BAD "\xef\xbf\xbd"
    assert_gives(escape_utf8("\xff-\xc3"), BAD "-" BAD);
    assert_gives(escape_utf8("\xc0\xaf"), BAD BAD);                 /* overlong */
    assert_gives(escape_utf8("\xed\xa0\x80"), BAD BAD BAD);         /* a surrogate */
    assert_gives(escape_utf8("\xf4\x90\x80\x80"), BAD BAD BAD BAD); /* past U+10FFFF */
    assert_gives(escape_utf8("\xf0\x9f\x98\x80\n"), "\xf0\x9f\x98\x80\n");
}

static void figures_have_three_digits(void **state)
{
    (void)state;
    assert_string_equal(units_seconds(850e-9).text, "850 ns");
    assert_string_equal(units_seconds(0.01234).text, "12.3 ms");
    assert_string_equal(units_seconds(0.9996).text, "1.00 s");
    assert_string_equal(units_seconds(-4.2).text, "-4.20 s");
    assert_string_equal(units_seconds(9000).text, "2.50 h");
    assert_string_equal(units_bytes(512).text, "512 B");
    assert_string_equal(units_bytes(1000).text, "1000 B");
    assert_string_equal(units_bytes(1536).text, "1.50 KiB");
    assert_string_equal(units_count(12345).text, "12,345");
    assert_string_equal(units_count(1234567).text, "1.23 M");
    assert_string_equal(units_exact(-123456).text, "-123,456");
    assert_string_equal(units_number(0.01234).text, "0.0123");
    assert_string_equal(units_percent(0.0001).text, "<0.1%");
    assert_string_equal(units_value(2.5e6, "uJ").text, "2.50 J");
    assert_string_equal(units_value(7, "rungs").text, "7 rungs");
    assert_string_equal(units_ranks((int[]){0, 1, 2, 3, 8}, 5).text, "0-3,8");
}

static void what_was_not_measured_is_never_zero(void **state)
{
    (void)state;
    static const char *const units[] = {"ns", "s", "bytes", "uJ", "rungs", ""};
    for (size_t i = 0; i < sizeof units / sizeof *units; i++)
        assert_string_equal(units_value(cell_value(INSTR_NOT_MEASURED), units[i]).text, "n/a");
    assert_string_equal(units_percent(ratio_of(1, 0)).text, "n/a");
    assert_true(json_is_null(json_cell(INSTR_NOT_MEASURED)));
    assert_true(json_is_null(json_seconds(INSTR_NOT_MEASURED)));
    assert_true(json_is_null(json_figure(INFINITY)));
}

static void names_lose_only_their_signature(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"ns::Pair::compute(int, int)", "ns::Pair::compute"},
        {"std::pair<int, int> ns::f<double>(double) const [clone .cold]", "ns::f<double>"},
        {"(anonymous namespace)::step(void (*)(int))", "step"},
        {"Matrix::operator()(int) const", "Matrix::operator()"},
        {"bool operator< <Key>(Key, Key)", "operator< <Key>"},
        {"tmp<F> ns::operator-<double, double>(F const&)", "ns::operator-<double, double>"},
        {"operator new(unsigned long)", "operator new"},
        {"Handle::operator->()", "Handle::operator->"},
        {"run(int)::{lambda(int)#1}::operator()(int) const", "run::{lambda(int)#1}::operator()"},
        {"label[abi:cxx11](int)", "label"},
        {"[incomplete stack]", "[incomplete stack]"},
        {"libm.so.6+0x1230", "libm.so.6+0x1230"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_gives(name_brief(cases[i][0]), cases[i][1]);
}

static void names_shrink_where_least_is_lost(void **state)
{
    (void)state;
    const char *name = "outer::inner::Solver<std::vector<double>, 3>::relax<2>";
    assert_gives(name_fit(name, 60), name);
    assert_gives(name_fit(name, 40), "outer::inner::Solver<...>::relax<2>");
    assert_gives(name_fit(name, 22), "Solver<...>::relax<2>");
    assert_gives(name_fit(name, 16), "Solver::relax<2>");
    assert_gives(name_fit(name, 15), "relax<2>");
    assert_gives(name_fit_scopes("fvMatrix<Vector>::solve", 16), "<Vector>::solve");
    assert_gives(name_fit("symGaussSeidelSmoother::smooth", 20), "symGaussS...::smooth");
    assert_gives(name_fit("Scheme<Vector<double> >::dotInterpolate<One>", 15), "dotInterpolate");
}

static char *printed(struct grid *grid, size_t width)
{
    char *text;
    size_t size;
    struct page page = {open_memstream(&text, &size), width};
    grid_print(grid, &page);
    fclose(page.output);
    return text;
}

static void grids_align_wrap_and_drop_empty_columns(void **state)
{
    (void)state;
    struct grid *grid = grid_create(">n|<unused|<name|~remark");
    for (const char *const *cell = (const char *const[]){"1", "", "\xc3\xa9", "", "100", "", "b\n",
                                                         "one two three four five six seven", NULL};
         *cell; cell++)
        grid_text(grid, *cell);
    assert_gives(printed(grid, 36), "    n  name  remark\n"
                                    "    1  \xc3\xa9\n"
                                    "  100  b\\n   one two three four five\n"
                                    "             six seven\n");
}

static void assert_listed(const struct label *labels, size_t width, const char *expected)
{
    struct grid *grid = grid_create("@");
    for (const struct label *label = labels; label->function; label++)
        grid_label(grid, STYLE_PLAIN, "", *label);
    assert_gives(printed(grid, width), expected);
}

static void shortened_names_keep_what_differs(void **state)
{
    (void)state;
    static const struct label lists[] = {
        {"Foam::List<Foam::Vector<double> >::List(Foam::UList<Foam::Vector<double> > const&)"},
        {"Foam::List<Foam::Tensor<double> >::List(int)"},
        {"Foam::List<Foam::Vector<double> >::List(int)"},
        {"Foam::List<Foam::Tensor<double> >::List(int)"},
        {NULL}};
    assert_listed(lists, 28,
                  "  List<Vector>::List(UList)\n  List<Tensor>::List\n"
                  "  List<Vector>::List(int)\n  List<Tensor>::List\n");
    static const struct label overloads[] = {
        {"Grid::at(int) const"}, {"Grid::at(int)"}, {"Grid::size() const"}, {NULL}};
    assert_listed(overloads, 40, "  Grid::at(int) const\n  Grid::at(int)\n  Grid::size\n");
}

static void namesakes_get_the_shortest_place_that_differs(void **state)
{
    (void)state;
    static const struct label labels[] = {{"f", "/x/a.c", "app", 1},
                                          {"f", "/x/b.c", "app", 1},
                                          {"g", "/x/a.h", "app", 1},
                                          {"g", "/x/a.h", "lib.so", 1},
                                          {"h", "/x/a.c", "app", 1},
                                          {"h", "/y/a.c", "app", 1},
                                          {NULL}};
    assert_listed(labels, 40,
                  "  f [a.c]\n  f [b.c]\n  g [app]\n  g [lib.so]\n  h [/x/a.c]\n  h [/y/a.c]\n");
}

static void names_that_would_read_alike_are_numbered(void **state)
{
    (void)state;
    static const struct label labels[] = {{"a_very_long_name_of_one_kind_that_ends_alike"},
                                          {"a_very_long_name_of_another_that_ends_alike"},
                                          {"a_very_long_name_of_one_kind_that_ends_alike"},
                                          {NULL}};
    assert_listed(labels, 24,
                  "  a_very_lon...nds_alike\n  a_very_l...ds_alike #2\n  a_very_lon...nds_alike\n");
}

static void a_grid_too_wide_continues_below(void **state)
{
    (void)state;
    struct grid *grid = grid_create("<name|>first|>second");
    grid_text(grid, "a");
    grid_text(grid, "1");
    grid_text(grid, "2");
    assert_gives(printed(grid, 16),
                 "  name  first\n  a         1\n\n  name  second\n  a          2\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(terminal_text_commands_nothing),
        cmocka_unit_test(invalid_bytes_are_replaced),
        cmocka_unit_test(figures_have_three_digits),
        cmocka_unit_test(what_was_not_measured_is_never_zero),
        cmocka_unit_test(names_lose_only_their_signature),
        cmocka_unit_test(names_shrink_where_least_is_lost),
        cmocka_unit_test(grids_align_wrap_and_drop_empty_columns),
        cmocka_unit_test(shortened_names_keep_what_differs),
        cmocka_unit_test(namesakes_get_the_shortest_place_that_differs),
        cmocka_unit_test(names_that_would_read_alike_are_numbered),
        cmocka_unit_test(a_grid_too_wide_continues_below),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
