/* Threads come, fill tables and go while the flusher runs flat out. `make check-tsan` runs it too.
 */
#include "unit.h"

#include "catalog/builtin.h"
#include "journal/reader.h"

#include <glob.h>
#include <instr/instr.h>
#include <instr/layer.h>
#include <string.h>

enum { WAVES = 10, THREADS = 4, STEPS = 20000, KEYS = 300 };

static const instr_column columns[] = {
    {"key", INSTR_STRING, INSTR_KEY, INSTR_TIMELINE},
    {"count", INSTR_INTEGER, INSTR_SUM, INSTR_TIMELINE},
};

static const instr_host *host;
static instr_table *own, *shared, *steps;

static instr_table *declare(const char *name, uint32_t scope, uint32_t flags)
{
    return host->table(host, &(instr_table_spec){INSTR_TABLE_OF(columns), .scope = scope,
                                                 .name = name, .flags = flags});
}

static int start(const instr_host *given)
{
    host = given;
    own = declare("own", INSTR_PER_THREAD, 0);
    shared = declare("shared", INSTR_PER_RANK, 0);
    steps = declare("steps", INSTR_PER_THREAD, INSTR_LOG_TABLE);
    return 0;
}

/* Takes the place of the library's own list. */
static const instr_plugin plugin = {INSTR_PLUGIN_HEADER, .name = "test", .start = start};
const instr_plugin *const instr_builtin_plugins[] = {&plugin, NULL};

static void *work(void *unused)
{
    for (int step = 0; step < STEPS; step++) {
        char key[16];
        snprintf(key, sizeof key, "key %d", step % KEYS);
        instr_region_begin(key);
        int64_t cells[] = {host->string(key), 1};
        instr_cell_add(&host->row(own, host->thread(), cells)[1], 1);
        host->record(shared, NULL, cells);
        host->append(steps, host->thread(), instr_level_of(step), cells);
        instr_region_end(key);
    }
    return unused;
}

static int64_t total(const struct instr_journal *journal, const char *owner, const char *name,
                     const char *column)
{
    const struct instr_journal_table *table = find_table(journal, owner, name);
    int64_t sum = 0;
    for (size_t i = 0; i < table->row_count * table->column_count; i++)
        if (strcmp(table->columns[i % table->column_count].name, column) == 0)
            sum += table->cells[i];
    return sum;
}

static void counts_stay_exact(void **state)
{
    (void)state;
    char folder[] = "/tmp/instr-flusher-XXXXXX", pattern[64];
    setenv("INSTR_OUTPUT", mkdtemp(folder), true);
    setenv("INSTR_FLUSH", "1ms", true);
    setenv("INSTR_MAX_SIZE", "4MB", true);
    setenv("INSTR_PIN", "off", true);
    setenv("INSTR_LOG", "quiet", true);
    assert_int_equal(instr_start(), 0);
    assert_int_equal(instr_start(), INSTR_ESTATE);
    for (int wave = 0; wave < WAVES; wave++) {
        pthread_t threads[THREADS];
        for (int i = 0; i < THREADS; i++)
            pthread_create(&threads[i], NULL, work, NULL);
        instr_layer_flush();
        for (int i = 0; i < THREADS; i++)
            pthread_join(threads[i], NULL);
    }
    instr_layer_flush();

    glob_t found;
    struct instr_journal *journal;
    snprintf(pattern, sizeof pattern, "%s/*/*.journal", folder);
    assert_int_equal(glob(pattern, 0, NULL, &found), 0);
    assert_int_equal(instr_journal_load(found.gl_pathv[0], &journal), 0);
    assert_int_equal(total(journal, "test", "own", "count"), WAVES * THREADS * STEPS);
    assert_int_equal(total(journal, "test", "shared", "count"), WAVES * THREADS * STEPS);
    assert_int_equal(total(journal, "core", "regions", "calls"), WAVES * THREADS * STEPS);
    assert_int_equal(total(journal, "core", "threads", "threads"), WAVES * THREADS + 1);
    assert_in_range(find_table(journal, "core", "threads")->row_count, 2, THREADS + 1);
    instr_journal_destroy(journal);
    globfree(&found);

    /* The end must still come. The flusher makes the folder again, perhaps while it is removed. */
    remove_folder(folder);
    assert_int_equal(instr_stop(), 0);
    assert_int_equal(instr_stop(), INSTR_ESTATE);
    remove_folder(folder);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(counts_stay_exact)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
