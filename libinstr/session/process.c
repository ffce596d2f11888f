#include "session/process.h"

#include "base/seccomp.h"
#include "schema/core.h"
#include "session/clock.h"
#include "session/rows.h"
#include "session/suspension.h"
#include "session/threads.h"
#include "util/read_clock.h"
#include "util/read_file.h"

#include <errno.h>
#include <sys/resource.h>

static const instr_column columns[] = SCHEMA_COLUMNS(TABLE_CORE_PROCESS_COLUMNS);

static int64_t *row;
static int64_t started_ns, earlier_children_ns;

enum { UTIME_FIELD = 14, CUTIME_FIELD = 16, CSTIME_FIELD = 17 };

/* The sum of a process's clocks, from `first_field` on. */
static int64_t cpu_in_stat(const char *path, int first_field)
{
    char stat[512];
    int64_t ticks = 0;
    if (!read_text(path, stat, sizeof stat))
        return 0;
    for (int field = first_field; field <= CSTIME_FIELD && stat_field(stat, field) >= 0; field++)
        ticks += stat_field(stat, field);
    return ticks * (1000000000 / sysconf(_SC_CLK_TCK));
}

void instr_process_note_start(void)
{
    int saved_errno = errno;
    /* A script that executes the program passes on the time of its own children. */
    earlier_children_ns = cpu_in_stat("/proc/self/stat", CUTIME_FIELD);
    errno = saved_errno;
    /* The CPU time so far is the loader's. */
    started_ns = instr_read_ns(CLOCK_MONOTONIC) - instr_read_ns(CLOCK_PROCESS_CPUTIME_ID);
}

void instr_process_forked(void)
{
    earlier_children_ns = 0;
    started_ns = instr_read_ns(CLOCK_MONOTONIC);
}

bool instr_process_declare(int64_t init_ns)
{
    instr_table *table = instr_table_declare(
        "core", &(instr_table_spec){INSTR_TABLE_OF(columns), .scope = INSTR_PER_RANK,
                                    .name = SCHEMA_NAME(TABLE_CORE_PROCESS), .version = 1,
                                    .description = "Time outside the measurement or its threads"});
    if (!table)
        return false;
    row = instr_rows_find(table, NULL, NULL);
    for (int column = 0; column < TABLE_CORE_PROCESS_WIDTH; column++)
        instr_cell_set(&row[column], INSTR_NOT_MEASURED);
    if (started_ns)
        instr_cell_set(&row[COL_CORE_PROCESS_BEFORE_INIT],
                       instr_clock.start_ns - started_ns - (init_ns > 0 ? init_ns : 0));
    instr_cell_set(&row[COL_CORE_PROCESS_INIT], init_ns);
    return true;
}

/* Adds a total's rise to `sum`, which may step back between readings but is never shown to. */
static void add_rise(int column, int64_t now, bool counts)
{
    static int64_t last[TABLE_CORE_PROCESS_WIDTH], sum[TABLE_CORE_PROCESS_WIDTH];
    if (now == INSTR_NOT_MEASURED)
        return;
    sum[column] += counts ? now - last[column] : 0;
    last[column] = now;
    instr_cell_set(&row[column], sum[column] > 0 ? sum[column] : 0);
}

static int64_t ended_children_cpu(void)
{
    struct rusage usage;
    if (!instr_seccomp_allows(INSTR_RESOURCE_USAGE) || getrusage(RUSAGE_CHILDREN, &usage) != 0)
        return INSTR_NOT_MEASURED;
    return (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * INT64_C(1000000000) +
           (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * 1000 - earlier_children_ns;
}

void instr_process_update(bool counts)
{
    int64_t known = instr_threads_cpu_ns() + instr_own_threads_cpu_ns();
    add_rise(COL_CORE_PROCESS_UNMEASURED_CPU, instr_read_ns(CLOCK_PROCESS_CPUTIME_ID) - known,
             counts);
    add_rise(COL_CORE_PROCESS_SUSPENDED, instr_suspended_ns(), counts);
    instr_cell_set(&row[COL_CORE_PROCESS_CHILDREN_CPU], ended_children_cpu());
}

void instr_process_add_living_children(int tid)
{
    char path[64], children[1024];
    snprintf(path, sizeof path, "/proc/self/task/%d/children", tid);
    if (instr_cell_get(&row[COL_CORE_PROCESS_CHILDREN_CPU]) < 0 ||
        !read_text(path, children, sizeof children))
        return;
    int64_t pid;
    /* A number that the buffer cut short has no space after it. */
    for (const char *at = children; (pid = parse_number(at, &at)) > 0 && *at == ' ';) {
        snprintf(path, sizeof path, "/proc/%d/stat", (int)pid);
        instr_cell_add(&row[COL_CORE_PROCESS_CHILDREN_CPU], cpu_in_stat(path, UTIME_FIELD));
    }
}

void instr_process_note_finalize(int64_t ns)
{
    instr_cell_set(&row[COL_CORE_PROCESS_FINALIZE], ns);
}
