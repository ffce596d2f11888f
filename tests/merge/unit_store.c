/* Tables through files and packets, and a small run through profile.h. */
#include "merge/packet.h"
#include "profile/profile.h"
#include "store/memory.h"
#include "store/rank_file.h"
#include "unwind/unwind.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#include <cmocka.h>

#define ROW(table, ...) table_append(table, (int64_t[]){__VA_ARGS__})
#define IN_PROGRAM(offset) (INT64_C(1) << INSTR_MODULE_SHIFT | (offset))

static struct table *varied_table(size_t rows)
{
    static const instr_column columns[] = {
        {"text", INSTR_STRING, INSTR_KEY, 0, "", "é"},
        {"small", INSTR_DURATION, INSTR_SUM, INSTR_HEADLINE, "ns"},
        {"any", INSTR_INTEGER, INSTR_MAX},
        {"same", INSTR_RANK, INSTR_LAST}};
    static const char *const texts[] = {"prefix", "prefix", "prefix\xff", "pre", "prefiy", "pre"};
    struct table *table = TABLE_CREATE("plug/t", "about", columns);
    table->lost = 3;
    for (uint64_t row = 0; row < rows; row++)
        ROW(table, row == 20000 ? 0 : string_id(texts[row % 6]), (int64_t)row % 300,
            row % 5 ? (int64_t)(row * 0x9e3779b97f4a7c15U) : INSTR_NOT_MEASURED, -2);
    return table;
}

static void assert_rows(struct table *copy, const struct table *table, size_t first, size_t count)
{
    assert_int_equal(copy->row_count, count);
    assert_int_equal(copy->lost, table->lost);
    assert_int_equal(copy->column_count, table->column_count);
    assert_memory_equal(copy->columns, table->columns,
                        table->column_count * sizeof *table->columns);
    if (count)
        assert_memory_equal(copy->cells, table_row(table, first),
                            count * table->column_count * sizeof *table->cells);
    table_destroy(copy);
}

static void any_stretch_of_rows_reads_back(void **state)
{
    (void)state;
    static const size_t sizes[] = {0, 1, 30001};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        struct table *table = varied_table(sizes[i]), *rows;
        store *file;
        dataset *set;
        assert_int_equal(store_create(NULL, STORE_RANK_FILE, &file), 0);
        assert_int_equal(store_write(file, "", table), 0);
        assert_int_equal(dataset_open(file, "", "plug/absent", &set), INSTR_EUNKNOWN);
        assert_int_equal(dataset_open(file, "", "plug/t", &set), 0);
        for (size_t first = 0; first <= sizes[i]; first += first + 1) {
            assert_int_equal(dataset_read(set, first, sizes[i] - first, &rows), 0);
            assert_rows(rows, table, first, sizes[i] - first);
        }
        assert_int_equal(dataset_read(set, 1, sizes[i], &rows), INSTR_EFORMAT);
        dataset_close(set);
        store_close(file);
        table_destroy(table);
    }
}

static void a_packet_carries_a_table_and_notices_its_end(void **state)
{
    (void)state;
    struct table *table = varied_table(500);
    struct packet out = {0};
    packet_put_table(&out, table);
    for (size_t size = out.size, cut = 0; cut <= size; cut += 97) {
        struct packet in = {out.bytes, size - cut};
        struct table *copy = packet_get_table(&in);
        assert_int_equal(in.broken, cut > 0);
        if (cut)
            table_destroy(copy);
        else
            assert_rows(copy, table, 0, 500);
        free(in.strings);
    }
    packet_clear(&out);
    table_destroy(table);
}

/* 0x10 calls 0x20, which calls 0x10 again and MPI_Send. Rank 1 has twice rank 0's weights. */
static void write_rank(const char *path, int rank)
{
    static const instr_column modules[] = {{"id"}, {"path", INSTR_STRING, INSTR_LAST}};
    static const instr_column stacks[] = {
        {"id"}, {"parent", INSTR_INTEGER, INSTR_LAST}, {"address", INSTR_ADDRESS, INSTR_LAST}};
    static const instr_column samples[] = {{"thread"},
                                           {"event", INSTR_STRING},
                                           {"mpi_function", INSTR_STRING},
                                           {"stack", INSTR_STACK},
                                           {"weight", INSTR_INTEGER, INSTR_SUM},
                                           {"samples", INSTR_INTEGER, INSTR_SUM},
                                           {"huge_path", INSTR_INTEGER, INSTR_SUM},
                                           {"huge_sum", INSTR_INTEGER, INSTR_SUM}};
    struct rank_data data = {"key", "host", "finished", rank, 3};
    ROW(rank_data_add(&data, TABLE_CREATE("core/modules", "", modules)), 1, string_id("/gone/app"));
    struct table *table = rank_data_add(&data, TABLE_CREATE("core/stacks", "", stacks));
    ROW(table, 1, 0, IN_PROGRAM(0x10));
    ROW(table, 2, 1, IN_PROGRAM(0x20));
    ROW(table, 3, 2, IN_PROGRAM(0x10));
    ROW(table, 4, 0, INSTR_STACK_KERNEL);
    table = rank_data_add(&data, TABLE_CREATE("sampler/profile", "", samples));
    int64_t event = string_id("faults"), half = INT64_C(1) << 62;
    ROW(table, 0, event, 0, 3, 1 << rank, 1, half, half / 2);
    ROW(table, 0, event, string_id("MPI_Send"), 2, 10 << rank, 1, 1, half / 2);
    ROW(table, 1, event, 0, 1, 100 << rank, 1, 1, 1);
    ROW(table, 1, event, 0, 4, 1000 << rank, 0, INSTR_NOT_MEASURED, INSTR_NOT_MEASURED);
    assert_int_equal(rank_data_write(&data, path, NULL), 0);
    rank_data_clear(&data);
}

static int open_run(void **state)
{
    char folder[] = "/tmp/instr-unit-XXXXXX";
    assert_non_null(mkdtemp(folder));
    const char *files[] = {memory_format("%s/rank-0.h5", folder),
                           memory_format("%s/rank-1.h5", folder)};
    write_rank(files[0], 0);
    write_rank(files[1], 1);
    int status = profile_open(folder, NULL, (profile **)state);
    return status | unlink(files[0]) | unlink(files[1]) | rmdir(folder);
}

static int close_run(void **state)
{
    profile_close(*state);
    return 0;
}

/* The total of the recursive function, or -1 if nothing was measured. */
static int64_t cost(profile *run, int rank, int thread, enum profile_where where, int64_t total)
{
    struct profile_costs *costs =
        profile_costs(run, &(struct profile_selection){"faults", NULL, rank, thread, where});
    if (!costs)
        return -1;
    const struct profile_code *code = profile_code(run);
    size_t function = 0;
    while (code->functions[function].name != string_keep("app+0x10"))
        function++;
    int64_t found = costs->function_total[function];
    assert_int_equal(costs->total, total);
    profile_costs_destroy(costs);
    return found;
}

static void costs_follow_the_selection(void **state)
{
    assert_int_equal(cost(*state, PROFILE_ALL, PROFILE_ALL, PROFILE_ANYWHERE, 3333), 333);
    assert_int_equal(cost(*state, 1, PROFILE_ALL, PROFILE_OUTSIDE_MPI, 202), 202);
    assert_int_equal(cost(*state, PROFILE_ALL, 0, PROFILE_INSIDE_MPI, 30), 30);
    assert_int_equal(cost(*state, PROFILE_ALL, 1, PROFILE_ANYWHERE, 3300), 300);
    assert_int_equal(cost(*state, 2, PROFILE_ALL, PROFILE_ANYWHERE, 0), -1);
    assert_null(profile_time_event(*state));
}

static void costs_past_64_bits_are_not_measured(void **state)
{
    static const char *const columns[] = {"huge_path", "huge_sum"};
    for (int i = 0; i < 2; i++) {
        struct profile_selection selection = {"faults", columns[i], PROFILE_ALL, PROFILE_ALL};
        assert_null(profile_costs(*state, &selection));
        selection.thread = 0;
        assert_null(profile_costs(*state, &selection));
        selection.thread = 1;
        struct profile_costs *costs = profile_costs(*state, &selection);
        assert_int_equal(costs->total, 2);
        profile_costs_destroy(costs);
    }
}

static void rows_regroup_by_any_key(void **state)
{
    const char *const keys[] = {"thread", NULL};
    struct summary *summary =
        profile_regroup(*state, "sampler/profile", keys, PROFILE_ALL, PROFILE_ALL);
    assert_memory_equal(summary->totals->cells, ((int64_t[]){0, 33}), 2 * sizeof(int64_t));
    assert_memory_equal(table_row(summary->totals, 1), ((int64_t[]){1, 3300}), 2 * sizeof(int64_t));
    assert_int_equal(summary_spread(summary, 1, 1)->max_rank, 1);
    assert_float_equal(summary_spread(summary, 1, 1)->deviation, 550, 1e-6);
    summary_destroy(summary);

    assert_string_equal(profile_run(*state)->rank[2].state, "missing");
    assert_null(profile_rank_table(*state, "sampler/profile", 2));
    assert_null(profile_summary(*state, "plug/absent"));
    assert_null(profile_failure(*state));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_stretch_of_rows_reads_back),
        cmocka_unit_test(a_packet_carries_a_table_and_notices_its_end),
        cmocka_unit_test(costs_follow_the_selection),
        cmocka_unit_test(costs_past_64_bits_are_not_measured),
        cmocka_unit_test(rows_regroup_by_any_key)};
    return cmocka_run_group_tests_name("store", tests, open_run, close_run);
}
