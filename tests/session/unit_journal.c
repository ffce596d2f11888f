#include "unit.h"

#include "journal/reader.h"
#include "journal/writer.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum { FLUSHES = 3, START_TICKS = 1000 };

static const instr_column totals[] = {
    {"name", INSTR_STRING, INSTR_KEY},
    {"calls", INSTR_INTEGER, INSTR_SUM},
    {"time", INSTR_DURATION, INSTR_SUM},
};
static const instr_column events[] = {{"at", INSTR_TIMESTAMP, INSTR_LAST}};

static char folder[] = "/tmp/instr-journal-XXXXXX", path[64];
static uint8_t bytes[4096];
static size_t size, commit_ends[FLUSHES];

/* Two ticks to the nanosecond. Flush n has n calls, and logs one row of level n. */
static struct instr_writer *write_journal(void)
{
    unlink(path);
    struct instr_writer *writer = instr_writer_create(
        path, &(struct instr_journal_run){2, 4, 77, 5, START_TICKS, "key", "host"});
    instr_writer_table(writer, "p", &(instr_table_spec){INSTR_TABLE_OF(totals), .name = "totals"});
    instr_writer_table(writer, "p",
                       &(instr_table_spec){INSTR_TABLE_OF(events), .scope = INSTR_PER_RANK,
                                           .name = "events", .flags = INSTR_LOG_TABLE});
    instr_writer_string(writer, "one");
    for (int64_t n = 1; n <= FLUSHES; n++) {
        instr_writer_row(writer, 0, 5, (int64_t[]){1, n, 200 * n}, 3);
        instr_writer_row(writer, 0, 0, (int64_t[]){INSTR_FOLDED, INT64_MAX, INSTR_NOT_MEASURED}, 3);
        instr_writer_row(writer, 1, 0, (int64_t[]){START_TICKS + 20 * n, n}, 2);
        instr_writer_commit(writer, &(struct instr_journal_commit){2000 * n,
                                                                   1000 * n,
                                                                   100,
                                                                   0,
                                                                   n == FLUSHES ? "finished" : "",
                                                                   2,
                                                                   {{0, 0}, {(int)n - 1, 9}}});
        assert_int_equal(instr_writer_push(writer, false), 0);
        commit_ends[n - 1] = instr_writer_size(writer);
    }
    return writer;
}

static int set_up(void **state)
{
    (void)state;
    snprintf(path, sizeof path, "%s/journal", mkdtemp(folder));
    instr_writer_destroy(write_journal());
    int fd = open(path, O_RDONLY);
    size = read(fd, bytes, sizeof bytes);
    return close(fd);
}

static int tear_down(void **state)
{
    (void)state;
    return remove_folder(folder);
}

static void checksum_is_zlibs(void **state)
{
    (void)state;
    assert_int_equal(instr_crc32((const uint8_t *)"123456789", 9), 0xcbf43926);
}

static void reads_back_what_was_written(void **state)
{
    (void)state;
    struct instr_journal *journal;
    assert_int_equal(instr_journal_load(path, &journal), 0);
    assert_string_equal(journal->state, "finished");
    assert_string_equal(journal->host, "host");
    assert_true(journal->rank == 2 && journal->ranks == 4 && !journal->torn);
    assert_true(journal->wall_ns == 3000 && journal->paused_ns == 50);
    const struct instr_journal_table *table = find_table(journal, "p", "totals");
    int64_t expected[] = {0, 2, INT64_MAX, INSTR_NOT_MEASURED, 5, 1, 3, 300};
    assert_int_equal(table->row_count, 2);
    assert_memory_equal(table->cells, expected, sizeof expected);
    assert_string_equal(journal->strings[1], "one");
    assert_string_equal(journal->strings[2], "[other]");
    table = find_table(journal, "p", "events");
    int64_t kept[] = {20, 2, 30, 3};
    assert_true(table->row_count == 2 && table->kept_level == 2 && table->lost == 9);
    assert_memory_equal(table->cells, kept, sizeof kept);
    instr_journal_destroy(journal);
}

/* Only the flushes that end at or before `intact` may be seen. */
static void expect_flushes_up_to(size_t intact, const uint8_t *damaged, size_t damaged_size)
{
    int64_t whole = 0;
    while (whole < FLUSHES && commit_ends[whole] <= intact)
        whole++;
    struct instr_journal *journal;
    assert_int_equal(instr_journal_parse(damaged, damaged_size, &journal),
                     whole ? 0 : INSTR_EFORMAT);
    if (!whole)
        return;
    assert_string_equal(journal->state, "killed");
    assert_int_equal(find_table(journal, "p", "totals")->cells[6], whole);
    instr_journal_destroy(journal);
}

static void a_cut_anywhere_keeps_the_whole_flushes(void **state)
{
    (void)state;
    for (size_t cut = 0; cut < size; cut++)
        expect_flushes_up_to(cut, bytes, cut);
}

static void a_flipped_bit_anywhere_keeps_the_flushes_before(void **state)
{
    (void)state;
    for (size_t at = INSTR_JOURNAL_HEADER_SIZE; at < size; at++) {
        bytes[at] ^= 1 << at % 8;
        expect_flushes_up_to(at, bytes, size);
        bytes[at] ^= 1 << at % 8;
    }
}

static void a_newer_format_is_named(void **state)
{
    (void)state;
    struct instr_journal *journal;
    bytes[INSTR_JOURNAL_VERSION_AT]++;
    assert_int_equal(instr_journal_parse(bytes, size, &journal), INSTR_EFORMAT);
    bytes[INSTR_JOURNAL_VERSION_AT]--;
    assert_non_null(strstr(instr_last_error(), "newer"));
}

static void a_reused_descriptor_is_left_alone(void **state)
{
    (void)state;
    int number = dup(0);
    close(number);
    struct instr_writer *writer = write_journal();
    FILE *theirs = tmpfile();
    assert_int_equal(dup2(fileno(theirs), number), number);
    instr_writer_commit(writer, &(struct instr_journal_commit){2, 12345, 0, 0, "exited"});
    assert_int_equal(instr_writer_push(writer, true), 0);
    instr_writer_destroy(writer);
    assert_int_equal(lseek(number, 0, SEEK_END), 0);
    struct instr_journal *journal;
    assert_int_equal(instr_journal_load(path, &journal), 0);
    assert_int_equal(journal->wall_ns, 12345);
    instr_journal_destroy(journal);
    close(number);
    fclose(theirs);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(checksum_is_zlibs),
        cmocka_unit_test(reads_back_what_was_written),
        cmocka_unit_test(a_cut_anywhere_keeps_the_whole_flushes),
        cmocka_unit_test(a_flipped_bit_anywhere_keeps_the_flushes_before),
        cmocka_unit_test(a_newer_format_is_named),
        cmocka_unit_test(a_reused_descriptor_is_left_alone),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
