#include "unit.h"

#include "session/logs.h"
#include "session/memory.h"

#include <string.h>

static const instr_column columns[] = {
    {"kind", INSTR_INTEGER, INSTR_KEY, INSTR_UNFOLDED},
    {"item", INSTR_INTEGER, INSTR_KEY},
    {"sum", INSTR_INTEGER, INSTR_SUM},
    {"least", INSTR_INTEGER, INSTR_MIN},
    {"most", INSTR_INTEGER, INSTR_MAX},
    {"last", INSTR_INTEGER, INSTR_LAST},
};

struct tally {
    int64_t rows, sum_by_kind[4];
};

static instr_table *declare(const char *name, uint32_t flags, uint32_t max_rows)
{
    return instr_table_declare("test", &(instr_table_spec){INSTR_TABLE_OF(columns),
                                                           .scope = INSTR_PER_RANK, .name = name,
                                                           .flags = flags, .max_rows = max_rows});
}

static void add_up(instr_table *table, int thread, const int64_t *cells, void *user)
{
    (void)table, (void)thread;
    struct tally *tally = user;
    tally->rows++;
    tally->sum_by_kind[cells[0] & 3] += cells[2];
}

static struct tally tally_of(instr_table *table, enum instr_row_choice choice)
{
    struct tally tally = {0};
    instr_rows_visit(table, choice, add_up, &tally);
    return tally;
}

static void columns_merge_by_their_rules(void **state)
{
    (void)state;
    instr_table *table = declare("rules", 0, 0);
    const int64_t none = INSTR_NOT_MEASURED;
    instr_rows_record(table, NULL, (int64_t[]){1, 1, none, none, none, none});
    assert_memory_equal(instr_rows_find(table, NULL, (int64_t[]){1, 1}),
                        ((int64_t[]){1, 1, none, none, none, none}), sizeof(int64_t[6]));
    for (int i = 0; i < 4; i++) {
        int64_t value = (int64_t[]){5, -7, 3, none}[i];
        instr_rows_record(table, NULL, (int64_t[]){1, 1, value, value, value, value});
    }
    assert_memory_equal(instr_rows_find(table, NULL, (int64_t[]){1, 1}),
                        ((int64_t[]){1, 1, 1, -7, 5, 3}), sizeof(int64_t[6]));
}

static void only_changed_rows_are_flushed(void **state)
{
    (void)state;
    instr_table *table = declare("changes", 0, 0);
    int64_t *first = instr_rows_find(table, NULL, (int64_t[]){0, 0});
    for (int64_t item = 1; item < 1000; item++)
        instr_rows_find(table, NULL, (int64_t[]){0, item});
    assert_ptr_equal(first, instr_rows_find(table, NULL, (int64_t[]){0, 0}));
    assert_int_equal(tally_of(table, INSTR_ROWS_CHANGED).rows, 1000);
    assert_int_equal(tally_of(table, INSTR_ROWS_CHANGED).rows, 0);
    instr_cell_add(&first[2], 1);
    assert_int_equal(tally_of(table, INSTR_ROWS_PEEK).rows, 1000);
    assert_int_equal(tally_of(table, INSTR_ROWS_CHANGED).rows, 1);
    assert_int_equal(tally_of(table, INSTR_ROWS_ALL).rows, 1000);
}

static void expect_exact_totals(instr_table *table, int64_t most_rows)
{
    struct tally expected = {0};
    unsigned seed = 1;
    for (int i = 0; i < 200000; i++) {
        int64_t kind = rand_r(&seed) % 4, value = rand_r(&seed) % 100;
        instr_rows_record(table, NULL, (int64_t[]){kind, rand_r(&seed), value, 0, 0, 0});
        expected.sum_by_kind[kind] += value;
    }
    struct tally found = tally_of(table, INSTR_ROWS_ALL);
    assert_memory_equal(found.sum_by_kind, expected.sum_by_kind, sizeof found.sum_by_kind);
    assert_in_range(found.rows, 5, most_rows);
    assert_true(table->lost >= 200000 - most_rows);
}

static void a_full_table_folds_and_keeps_its_totals(void **state)
{
    (void)state;
    expect_exact_totals(declare("full", 0, 100), 104);
}

static void the_budget_folds_too(void **state)
{
    (void)state;
    expect_exact_totals(declare("greedy", 0, UINT32_MAX), (4 << 20) / 64);
}

static void a_log_thins_to_its_limit(void **state)
{
    (void)state;
    instr_table *log = declare("thin", INSTR_LOG_TABLE, 1000);
    struct tally written = {0};
    for (uint64_t n = 0; n < 1000000; n++) {
        instr_log_append(log, NULL, instr_level_of(n), (int64_t[6]){0});
        if (n % 500 == 0)
            instr_log_drain(log, add_up, &written);
    }
    /* A million rows at one in 2^10 are about 977; chance may tip that over the limit. */
    assert_in_range(instr_log_kept_level(log), 10, 11);
    assert_in_range(written.rows, 1000, 10000);
    assert_int_equal(log->lost, 0);
}

static void an_undrained_log_counts_its_losses(void **state)
{
    (void)state;
    instr_table *log = declare("undrained", INSTR_LOG_TABLE, 0);
    struct tally written = {0};
    for (int n = 0; n < 5000; n++)
        instr_log_append(log, NULL, 0, (int64_t[6]){0});
    instr_log_drain(log, add_up, &written);
    assert_true(written.rows > 0 && log->lost > 0 && written.rows + log->lost == 5000);
}

static void bad_declarations_say_why(void **state)
{
    (void)state;
    static const struct {
        instr_column columns[2];
        const char *why;
    } cases[] = {
        {{{"a", INSTR_INTEGER, INSTR_SUM}, {"b", INSTR_INTEGER, INSTR_KEY}}, "before the values"},
        {{{"a"}, {"a"}}, "taken"},
        {{{"a"}, {"thread"}}, "taken"},
        {{{"a"}, {NULL}}, "lacks a name"},
        {{{"a"}, {"b", INSTR_STRING, INSTR_SUM}}, "cannot be summed"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_null(instr_table_declare(
            "test", &(instr_table_spec){INSTR_TABLE_OF(cases[i].columns), .name = "bad"}));
        assert_non_null(strstr(instr_last_error(), cases[i].why));
    }
    assert_null(declare("a/b", 0, 0));
    assert_null(declare("rules", 0, 0));
}

int main(void)
{
    instr_budget_start(INT32_MAX);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(columns_merge_by_their_rules),
        cmocka_unit_test(only_changed_rows_are_flushed),
        cmocka_unit_test(a_full_table_folds_and_keeps_its_totals),
        cmocka_unit_test(the_budget_folds_too),
        cmocka_unit_test(a_log_thins_to_its_limit),
        cmocka_unit_test(an_undrained_log_counts_its_losses),
        cmocka_unit_test(bad_declarations_say_why),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
